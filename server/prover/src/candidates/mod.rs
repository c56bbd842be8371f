use crate::hints::State;
use crate::infer::CutPoint;
use semaprax_vcgen::ir::{Expr, Ir, Loop, Procedure};
use semaprax_vcgen::{Lemmas, Plan};
use std::rc::Rc;
pub type Row = Vec<Option<i128>>;
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Basic,
    Sequences,
    Nonlinear,
    Cases,
}
pub struct Table;
impl Table {
    pub fn probes(&self) -> Vec<Expr> {
        Vec::new()
    }
    pub fn guesses(&mut self) -> Vec<Expr> {
        Vec::new()
    }
    pub fn add(&mut self, _: Row) -> bool {
        false
    }
}
pub struct Outline {
    pub is_nonlinear: bool,
    pub divides: bool,
}
impl Outline {
    pub fn of(_: &Ir<'_>, _: &Procedure) -> Self {
        Self {
            is_nonlinear: false,
            divides: false,
        }
    }
    pub fn guard(&self, _: u32) -> Expr {
        true.into()
    }
    pub fn is_counted(&self, _: u32) -> bool {
        true
    }
}
pub struct Source<'a> {
    pub ir: &'a Ir<'a>,
    pub lemmas: &'a dyn Lemmas,
    pub procedure: &'a Procedure,
    pub outline: Rc<Outline>,
}
impl Source<'_> {
    pub fn suits(&self, tier: Tier) -> bool {
        tier == Tier::Basic
    }
    pub fn at_loop(&self, _: &Loop, _: &[State], _: Tier, _: &Plan) -> CutPoint {
        CutPoint::default()
    }
    pub fn at_return(&self, _: &[State], _: Tier, _: &Plan) -> CutPoint {
        CutPoint::default()
    }
    pub fn measures_of_loop(&self, _: &Loop, _: &[Expr], _: &[State]) -> Measures {
        Measures
    }
}
pub struct Measures;
impl Measures {
    pub fn of_cycle(_: &[Source<'_>]) -> Self {
        Self
    }
    pub fn probes(&self, _: usize) -> Vec<Expr> {
        Vec::new()
    }
    pub fn measure(&self, _: usize) -> Vec<Expr> {
        Vec::new()
    }
    pub fn add(&mut self, _: Row, _: Row) -> bool {
        false
    }
    pub fn tried(&self, _: usize) -> Vec<Vec<Expr>> {
        Vec::new()
    }
    pub fn is_written_refuted(&self) -> bool {
        false
    }
}
