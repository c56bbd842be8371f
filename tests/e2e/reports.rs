//! SARIF, JUnit, GitHub and HTML reports.
