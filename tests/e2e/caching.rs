//! A warm daemon answers as a fresh one does, and asks the solver less.
