//! What keeps a program from compiling: the compiler's diagnostics, and names that only we resolve.

use semaprax_protocol::{Diagnostic, Error, Severity};

use crate::{Analysis, codes};

impl Analysis {
    /// Every error of the program, and the warnings of the modules in focus.
    pub(crate) fn compile_diagnostics(&self) -> Vec<Diagnostic> {
        let found = self.compilation().diagnostics.iter();
        let shown = found.filter(|found| found.is_error() || self.in_focus(found.module));
        let mut diagnostics: Vec<_> = shown
            .map(|found| {
                let severity = if found.is_error() {
                    Severity::Error
                } else {
                    Severity::Warning
                };
                let location = self.location(found.module, found.span);
                let mut diagnostic =
                    Diagnostic::new(found.code, severity, &found.message, location);
                diagnostic.help.clone_from(&found.help);
                diagnostic
            })
            .collect();
        diagnostics.extend(self.unknown_profiles());
        // Broken source would explain a missing name.
        if !self.has_errors() {
            diagnostics.extend(self.unresolved_manifest_names());
        }
        diagnostics
    }

    pub(crate) fn ensure_compiles(&self) -> Result<(), Error> {
        let mut errors = self.compile_diagnostics();
        errors.retain(|diagnostic| diagnostic.severity == Severity::Error);
        if errors.is_empty() {
            Ok(())
        } else {
            Err(codes::does_not_compile(errors))
        }
    }

    /// A misspelt profile would weaken the gate in silence.
    fn unknown_profiles(&self) -> impl Iterator<Item = Diagnostic> {
        self.focus().filter_map(|module| {
            let (word, span) = self.program().modules[module.index()].profile.as_ref()?;
            let error = crate::policy::parse_profile(word).err()?;
            Some(Diagnostic::new(
                error.code,
                Severity::Error,
                error.message,
                self.location(module, *span),
            ))
        })
    }

    /// A misspelt export would leave the real one with its callers taken as known.
    fn unresolved_manifest_names(&self) -> Vec<Diagnostic> {
        let Some(project) = &self.inputs.project else {
            return Vec::new();
        };
        let manifest = &project.manifest;
        let is_module = |name: &String| {
            self.program()
                .modules
                .iter()
                .any(|module| module.name == *name)
        };
        let exports = manifest
            .exports
            .iter()
            .filter(|id| self.find(id.get_ref()).is_none());
        let exports = exports.map(|id| (id, Severity::Error, "no function has the id"));
        let modules = [&manifest.entry].into_iter().chain(&manifest.tests);
        let modules = modules.filter(|name| !is_module(name.get_ref()));
        let modules =
            modules.map(|name| (name, Severity::Warning, "no source declares the module"));
        exports
            .chain(modules)
            .map(|(name, severity, fault)| {
                let message = format!("{fault} `{}`", name.get_ref());
                Diagnostic::new(
                    codes::BAD_MANIFEST,
                    severity,
                    message,
                    manifest.location(name.span()),
                )
                .with_help("correct the name, or add the file that declares it to `sources`")
            })
            .collect()
    }
}
