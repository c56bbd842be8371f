//! The widest box of numbers in which nothing is seen to fail. It grows from a good input on all
//! sides at once, as water fills a basin, so that no parameter takes the room of another.

use semaprax_lang::hir::BinaryOp;

use super::Input;
use super::condition::{Atom, Condition, Side};
use super::examples::Examples;
use crate::inputs::{SlotKind, magnitude};

const MOST_CORNERS: usize = 64;
const MOST_PROBES: usize = 12;

#[derive(Clone)]
struct Wall {
    slot: usize,
    /// -1 for a lower bound, 1 for an upper.
    outward: i128,
    at: i128,
    /// The type, or the clauses that are there, bound it here.
    limit: i128,
}

struct Basin {
    condition: Condition,
    origin: Input,
    /// In pairs: a slot's lower bound, then its upper.
    walls: Vec<Wall>,
    /// Failing inputs, to be moved into the box and tried again.
    probes: Vec<Input>,
}

impl Examples<'_> {
    /// `atoms`, with the bounds that it takes to exclude the failures that they leave.
    pub(super) fn bounded(&mut self, atoms: Vec<Atom>) -> Option<Condition> {
        let condition = Condition(atoms);
        let admitted = |inputs: &[Input]| {
            inputs
                .iter()
                .filter(|input| condition.admits(&self.slots, input))
                .cloned()
                .collect::<Vec<_>>()
        };
        let (good, mut probes) = (admitted(&self.good), admitted(&self.bad));
        let origin = good.into_iter().min_by_key(|input| magnitude(input))?;
        // The latest are those that the earlier proposals missed.
        probes.reverse();
        let mut walls = Vec::new();
        for (index, slot) in self
            .slots
            .iter()
            .enumerate()
            .filter(|(_, slot)| slot.kind == SlotKind::Number)
        {
            let (at, (low, high)) = (slot.get(&origin)?, slot.range);
            walls.extend([(-1, low), (1, high)].map(|(outward, limit)| Wall {
                slot: index,
                outward,
                at,
                limit,
            }));
        }
        let mut basin = Basin {
            condition,
            origin,
            walls,
            probes,
        };
        let all: Vec<_> = (0..basin.walls.len()).collect();
        if !self.holds(&mut basin, &all, 0) {
            return None;
        }
        let mut rising = all;
        while !rising.is_empty() {
            self.raise(&mut basin, &rising);
            let before = rising.len();
            rising.retain(|&wall| {
                basin.walls[wall].at != basin.walls[wall].limit
                    && self.holds(&mut basin, &[wall], 1)
            });
            if rising.len() == before {
                // Each could go on, but only at the cost of another. One step more is not worth being lopsided.
                let first = rising.remove(0);
                if self.holds(&mut basin, &[first], 4) {
                    self.raise(&mut basin, &[first]);
                }
            }
        }
        let mut atoms = basin.condition.0;
        for wall in basin.walls.iter().filter(|wall| wall.at != wall.limit) {
            atoms.push(match (wall.outward, wall.at) {
                (-1, 1) => Atom(wall.slot, BinaryOp::Gt, Side::Number(0)),
                (-1, at) => Atom(wall.slot, BinaryOp::Ge, Side::Number(at)),
                (_, at) => Atom(wall.slot, BinaryOp::Le, Side::Number(at)),
            });
        }
        let condition = Condition(atoms);
        let excludes_all = self
            .bad
            .iter()
            .all(|input| !condition.admits(&self.slots, input));
        (excludes_all && self.steps_left > 0).then_some(condition)
    }

    /// Moves the walls out together, as far as they go.
    fn raise(&mut self, basin: &mut Basin, walls: &[usize]) {
        let room = walls
            .iter()
            .map(|&wall| (basin.walls[wall].limit - basin.walls[wall].at).abs())
            .max()
            .unwrap_or(0);
        let (mut holds, mut leaks) = (0, room + 1);
        for guess in [room, 1] {
            if holds < guess && guess < leaks {
                *(if self.holds(basin, walls, guess) {
                    &mut holds
                } else {
                    &mut leaks
                }) = guess;
            }
        }
        while leaks - holds > 1 {
            let middle = holds + (leaks - holds) / 2;
            *(if self.holds(basin, walls, middle) {
                &mut holds
            } else {
                &mut leaks
            }) = middle;
        }
        basin.walls = moved(&basin.walls, walls, holds);
    }

    /// Whether nothing is seen to fail with some walls moved out by `distance`.
    fn holds(&mut self, basin: &mut Basin, which: &[usize], distance: i128) -> bool {
        let walls = moved(&basin.walls, which, distance);
        let placed = |slots: &[crate::inputs::Slot],
                      input: &Input,
                      place: &dyn Fn(usize, i128, (i128, i128)) -> i128| {
            let mut input = input.clone();
            for (index, pair) in walls.chunks(2).enumerate() {
                let slot = &slots[pair[0].slot];
                let number = place(
                    index,
                    slot.get(&input).unwrap_or(0),
                    (pair[0].at, pair[1].at),
                );
                slot.set(&mut input, number);
            }
            input
        };
        let clamped = |_, number: i128, (low, high)| number.max(low).min(high);
        let corners = MOST_CORNERS.min(1 << (walls.len() / 2));
        let mut tried = Vec::new();
        for index in 0..basin.probes.len() + corners {
            let (point, is_known_bad) = match basin.probes.get(index) {
                Some(probe) => {
                    let point = placed(&self.slots, probe, &clamped);
                    let is_inside = point == *probe;
                    (point, is_inside)
                }
                None => {
                    let corner = index - basin.probes.len();
                    (
                        placed(&self.slots, &basin.origin, &|bit, _, (low, high)| {
                            if corner >> (bit % 6) & 1 == 0 {
                                high
                            } else {
                                low
                            }
                        }),
                        false,
                    )
                }
            };
            // Most probes land on a corner.
            let is_tried =
                (index < MOST_PROBES || index >= basin.probes.len()) && !tried.contains(&point);
            if is_known_bad || is_tried && self.fails_near(&basin.condition, &walls, point.clone())
            {
                return false;
            }
            tried.extend(is_tried.then_some(point));
        }
        true
    }

    /// Where a comparison of two slots cuts a corner off, the nearest admitted points make them equal.
    fn fails_near(&mut self, condition: &Condition, walls: &[Wall], point: Input) -> bool {
        let fails = |this: &mut Self, point: &Input| {
            condition
                .admits(&this.slots, point)
                .then(|| this.fails(point))
                .flatten()
        };
        fails(self, &point).unwrap_or_else(|| {
            let pairs = walls
                .chunks(2)
                .flat_map(|target| walls.chunks(2).map(move |source| (target, source[0].slot)));
            pairs
                .filter(|(target, source)| target[0].slot != *source)
                .take(MOST_PROBES)
                .any(|(target, source)| {
                    let (mut point, number) =
                        (point.clone(), self.slots[source].get(&point).unwrap_or(0));
                    self.slots[target[0].slot]
                        .set(&mut point, number.max(target[0].at).min(target[1].at));
                    fails(self, &point) == Some(true)
                })
        })
    }
}

fn moved(walls: &[Wall], which: &[usize], distance: i128) -> Vec<Wall> {
    let mut walls = walls.to_vec();
    for &index in which {
        let wall = &mut walls[index];
        wall.at += wall.outward * distance.min((wall.limit - wall.at).abs());
    }
    walls
}
