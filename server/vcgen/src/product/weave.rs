//! Interleaves two blocks that share no assigned variable, so that their loops step together.
//! Each block still does what it did, in its own order, so any pairing of loops is sound.

use semaprax_smt::Range;

use super::{Builder, JOINT};
use crate::ir::{Block, Expr, Label, Loop, Stmt, Type, VarId, assigned_in, statements};

/// How the loops of the two versions are paired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alignment {
    /// Where one has more loops, its first ones go unpaired, and not its last.
    pub from_end: bool,
    /// Or else the other's last loop goes on beside each of them in turn.
    pub shares_last: bool,
    /// How many passes each loop makes alone, before they go on together.
    pub ahead: [u8; 2],
    /// How many more passes than one it makes in each joint pass.
    pub extra: [u8; 2],
}

/// A block with no branch or label around any loop. A jump across a loop is instead noted in a
/// variable, and whatever it would pass over is skipped while that is not 0.
struct Flat {
    jump: VarId,
    /// There is one more of these than of the loops, which lie between them.
    stretches: Vec<Block>,
    loops: Vec<Loop>,
    /// The statements since the last change to `jump` that was not their own.
    pending: Block,
    /// Variables that are declared in one stretch, and may be read in the next.
    hoisted: Block,
}

impl Builder<'_> {
    pub(super) fn weave(&mut self, blocks: [Block; 2], alignment: Option<Alignment>) -> Block {
        let Some(alignment) = alignment.filter(|_| blocks.iter().all(|block| has_loop(block)))
        else {
            return blocks.concat();
        };
        let jumps =
            [(); 2].map(|()| self.variable(None, &Type::Count(Range::new(0, Label::MAX.into()))));
        let mut out = jumps.map(|jump| Stmt::Let(jump, 0.into())).to_vec();
        out.extend(self.interleave(blocks, jumps, alignment));
        out
    }

    fn interleave(
        &mut self,
        [first, second]: [Block; 2],
        jumps: [VarId; 2],
        alignment: Alignment,
    ) -> Block {
        let flats = [
            self.flatten(first, jumps[0]),
            self.flatten(second, jumps[1]),
        ];
        let pairs = flats[0].loops.len().min(flats[1].loops.len());
        let mut out = flats
            .iter()
            .flat_map(|flat| flat.hoisted.clone())
            .collect::<Block>();
        let mut sides = flats.map(|flat| {
            (
                flat.jump,
                flat.stretches.into_iter(),
                flat.loops.into_iter(),
            )
        });
        for (jump, stretches, loops) in &mut sides {
            out.extend(stretches.next().into_iter().flatten());
            while alignment.from_end
                && loops.len() > pairs
                && let Some(alone) = loops.next()
            {
                out.extend(self.rest_of(alone, *jump));
                out.extend(stretches.next().into_iter().flatten());
            }
        }
        for pair in 1..=pairs {
            let [Some(first), Some(second)] = sides.each_mut().map(|(_, _, loops)| loops.next())
            else {
                break;
            };
            let mut current = [first, second];
            out.extend(self.together(current.each_ref(), jumps, alignment));
            for (side, (jump, stretches, loops)) in sides.iter_mut().enumerate() {
                while alignment.shares_last
                    && pair == pairs
                    && let Some(next) = loops.next()
                {
                    out.extend(self.rest_of(std::mem::replace(&mut current[side], next), *jump));
                    out.extend(stretches.next().into_iter().flatten());
                    out.extend(self.together(current.each_ref(), jumps, alignment));
                }
            }
            for (own, (jump, stretches, _)) in current.into_iter().zip(&mut sides) {
                out.extend(self.rest_of(own, *jump));
                out.extend(stretches.next().into_iter().flatten());
            }
        }
        for (jump, stretches, loops) in sides {
            for (alone, stretch) in loops.zip(stretches) {
                out.extend(self.rest_of(alone, jump));
                out.extend(stretch);
            }
        }
        out
    }

    /// Passes of both loops, until either is left.
    fn together(&mut self, loops: [&Loop; 2], jumps: [VarId; 2], alignment: Alignment) -> Block {
        let passes = |side: usize, count: u8| vec![pass(loops[side]); count.into()].concat();
        let ahead = self.interleave(
            [0, 1].map(|side| passes(side, alignment.ahead[side])),
            jumps,
            Alignment::default(),
        );
        let joint = [0, 1].map(|side| passes(side, 1 + alignment.extra[side]));
        let (label, index) = (
            self.label(),
            self.variable(None, &Type::Count(Range::new(0, i128::MAX))),
        );
        let both_go_on = Expr::Var(jumps[0]).equals(0) & Expr::Var(jumps[1]).equals(0);
        // They are 0 already. Saying so saves an invariant.
        let mut body = jumps.map(|jump| Stmt::Assign(jump, 0.into())).to_vec();
        body.extend(self.interleave(joint, jumps, Alignment::default()));
        body.push(Stmt::branch(
            both_go_on.clone(),
            Vec::new(),
            vec![Stmt::Exit(label)],
        ));
        body.push(Stmt::Assign(index, Expr::Var(index) + 1));
        let joint = Loop {
            label,
            site: JOINT,
            ordinal: 0,
            index,
            // Each pass is one of the first version, whose run is taken to end.
            is_bounded: true,
            test: Vec::new(),
            condition: true.into(),
            assigns: assigned_in([&body]),
            body,
            scope: Vec::new(),
            invariants: loops.map(|it| it.invariants.clone()).concat(),
            decreases: Vec::new(),
        };
        let joint = vec![Stmt::Let(index, 0.into()), Stmt::Loop(Box::new(joint))];
        vec![
            Stmt::block(self.label(), ahead),
            Stmt::branch(both_go_on, joint, Vec::new()),
        ]
    }

    /// The passes that a loop has yet to make, if it was not left.
    fn rest_of(&mut self, the_loop: Loop, jump: VarId) -> Block {
        let label = the_loop.label;
        vec![
            self.unless_jumping(vec![Stmt::Loop(Box::new(the_loop))], jump),
            land(label, jump),
        ]
    }

    fn flatten(&mut self, block: Block, jump: VarId) -> Flat {
        let mut flat = Flat {
            jump,
            stretches: vec![Vec::new()],
            loops: Vec::new(),
            pending: Vec::new(),
            hoisted: Vec::new(),
        };
        self.spread(block, &mut flat);
        self.settle(&mut flat, None);
        flat
    }

    fn spread(&mut self, block: Block, flat: &mut Flat) {
        for stmt in block {
            let is_plain = !has_loop(std::slice::from_ref(&stmt));
            match stmt {
                Stmt::Let(var, value) => {
                    flat.hoisted.push(self.zeroed(var));
                    flat.pending.push(Stmt::Assign(var, value));
                }
                Stmt::Loop(the_loop) => {
                    self.settle(flat, None);
                    flat.loops.push(*the_loop);
                    flat.stretches.push(Vec::new());
                }
                Stmt::Block { label, body, .. } if !is_plain => {
                    self.spread(body, flat);
                    self.settle(flat, Some(label));
                }
                Stmt::If {
                    condition,
                    then,
                    otherwise,
                    ..
                } if !is_plain => {
                    let (other, end) = (self.label(), self.label());
                    flat.pending
                        .push(Stmt::branch(condition, Vec::new(), vec![Stmt::Exit(other)]));
                    self.spread(then, flat);
                    flat.pending.push(Stmt::Exit(end));
                    self.settle(flat, Some(other));
                    self.spread(otherwise, flat);
                    self.settle(flat, Some(end));
                }
                plain => flat.pending.push(plain),
            }
        }
    }

    /// Ends the pending statements, and the block of this label with them.
    fn settle(&mut self, flat: &mut Flat, label: Option<Label>) {
        let pending = std::mem::take(&mut flat.pending);
        let guarded = (!pending.is_empty()).then(|| self.unless_jumping(pending, flat.jump));
        let landing = label.map(|label| land(label, flat.jump));
        flat.stretches
            .last_mut()
            .into_iter()
            .for_each(|stretch| stretch.extend(guarded.clone().into_iter().chain(landing.clone())));
    }

    fn unless_jumping(&mut self, block: Block, jump: VarId) -> Stmt {
        let end = self.label();
        let block = noting_jumps(block, &mut Vec::new(), jump, end);
        Stmt::branch(
            Expr::Var(jump).equals(0),
            vec![Stmt::block(end, block)],
            Vec::new(),
        )
    }
}

/// One test and one pass. A loop that is over jumps to its own label.
fn pass(the_loop: &Loop) -> Block {
    let leave = Stmt::branch(
        the_loop.condition.clone(),
        Vec::new(),
        vec![Stmt::Exit(the_loop.label)],
    );
    [the_loop.test.clone(), vec![leave], the_loop.body.clone()].concat()
}

/// Labels are never 0.
fn land(label: Label, jump: VarId) -> Stmt {
    Stmt::Assign(
        jump,
        Expr::Var(jump)
            .equals(i128::from(label))
            .select(0, Expr::Var(jump)),
    )
}

/// Each jump out of the block notes its label, and goes to `end`.
fn noting_jumps(block: Block, inner: &mut Vec<Label>, jump: VarId, end: Label) -> Block {
    let mut out = Vec::new();
    for stmt in block {
        let mut within = |label: Option<Label>, block| {
            inner.extend(label);
            let block = noting_jumps(block, inner, jump, end);
            inner.truncate(inner.len() - label.iter().len());
            block
        };
        match stmt {
            Stmt::If {
                condition,
                then,
                otherwise,
                ..
            } => out.push(Stmt::branch(
                condition,
                within(None, then),
                within(None, otherwise),
            )),
            Stmt::Block { label, body, .. } => {
                out.push(Stmt::block(label, within(Some(label), body)))
            }
            Stmt::Loop(mut the_loop) => {
                the_loop.test = within(Some(the_loop.label), the_loop.test);
                the_loop.body = within(Some(the_loop.label), the_loop.body);
                the_loop.assigns = assigned_in([&the_loop.test, &the_loop.body]);
                out.push(Stmt::Loop(the_loop));
            }
            Stmt::Exit(label) if !inner.contains(&label) => out.extend([
                Stmt::Assign(jump, i128::from(label).into()),
                Stmt::Exit(end),
            ]),
            other => out.push(other),
        }
    }
    out
}

fn has_loop(block: &[Stmt]) -> bool {
    statements(block)
        .into_iter()
        .any(|stmt| matches!(stmt, Stmt::Loop(_)))
}
