//! Finds the goals that waivers are about.

use std::collections::HashMap;

use semaprax_protocol::{Error, Goal, GoalKind, today};

use super::config::{Config, Date, Text, Waiver};
use crate::Analysis;

pub struct Waivers<'a> {
    /// By declaration id.
    items: HashMap<&'a str, Vec<Item<'a>>>,
    pub as_of: Date,
}

/// One item of a waiver's `covers`.
pub struct Item<'a> {
    pub waiver: &'a Waiver,
    pub written: &'a Text,
    pub declaration_id: &'a str,
    /// None for every goal of the declaration.
    locator: Option<&'a str>,
}

impl<'a> Waivers<'a> {
    /// With no `as_of` they expire by today's date, since a waiver must not last for ever.
    pub fn new(
        config: Option<&'a Config>,
        analysis: &Analysis,
        as_of: Option<&Date>,
    ) -> Result<Self, Error> {
        let mut items: HashMap<_, Vec<_>> = HashMap::new();
        for config in config.iter() {
            for waiver in &config.waivers {
                for written in waiver.covers.get_ref() {
                    let (declaration_id, locator) =
                        select(analysis, written.get_ref()).map_err(|help| {
                            let message = format!("`{}` matches no goal", written.get_ref());
                            config.fault(written.span(), message, &help)
                        })?;
                    let item = Item {
                        waiver,
                        written,
                        declaration_id,
                        locator,
                    };
                    items.entry(declaration_id).or_default().push(item);
                }
            }
        }
        Ok(Self {
            items,
            as_of: as_of.cloned().unwrap_or_else(|| Date(today())),
        })
    }

    /// A waiver that covers the goal and has not expired.
    pub fn of(&self, declaration_id: &str, locator: &str) -> Option<&'a Waiver> {
        let mut items = self.items.get(declaration_id)?.iter();
        let item = items.find(|item| item.covers(locator) && !item.waiver.is_expired(&self.as_of));
        item.map(|item| item.waiver)
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// In the order of the file.
    pub fn items(&self) -> Vec<&Item<'a>> {
        let mut items: Vec<_> = self.items.values().flatten().collect();
        items.sort_by_key(|item| item.written.span().start);
        items
    }
}

impl Item<'_> {
    pub fn covers(&self, locator: &str) -> bool {
        self.locator.is_none_or(|own| own == locator)
    }
}

/// How `covers` names the goal, after the id.
pub fn goal_locator(goal: &Goal) -> String {
    match (goal.kind, goal.index) {
        (GoalKind::Precondition, Some(index)) => format!("require:{index}"),
        (GoalKind::Postcondition, Some(index)) => format!("ensure:{index}"),
        (kind, _) => kind.to_string(),
    }
}

/// The error says what to try.
fn select<'e>(analysis: &Analysis, entry: &'e str) -> Result<(&'e str, Option<&'e str>), String> {
    if analysis.find_own(entry).is_some() || analysis.law(entry).is_some() {
        return Ok((entry, None));
    }
    let split = entry.rsplit_once(' ');
    let Some((id, locator, function)) =
        split.and_then(|(id, locator)| Some((id, locator, analysis.find_own(id)?)))
    else {
        return Err("name the `@id` of a function or law; if it is in another file or project, say which with `source`".to_owned());
    };
    let function = analysis.function(function);
    let known: Vec<_> = (["safety", "termination"].map(str::to_owned).into_iter())
        .chain((0..function.requires.len()).map(|index| format!("require:{index}")))
        .chain((0..function.ensures.len()).map(|index| format!("ensure:{index}")))
        .collect();
    match known.iter().any(|known| known == locator) {
        true => Ok((id, Some(locator))),
        false => Err(format!("after the id, write one of {}", known.join(", "))),
    }
}
