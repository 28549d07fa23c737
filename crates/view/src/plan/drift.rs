//! Changes made outside. As in the peers, a plan shows only those that may have caused one of its own.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_config::Reference;
use terrane_config::address::{InstanceAddr, Key, Mode, ModuleAddr, Target};
use terrane_lang::References;
use terrane_plan::{Action, Change, PlanMode};
use terrane_value::{Path, Step, Value};

use super::resource::object_node;
use crate::diff::Edit;
use crate::echoes::conceal_echoes;
use crate::links::{Follower, Link, links, reachable};
use crate::names::ObjectName;
use crate::text::{Style, Text};
use crate::{PlanView, Ui};

impl<'a> PlanView<'a> {
    /// A move alone counts as drift only in a refresh-only plan.
    pub(crate) fn reported_drift(&self) -> impl Iterator<Item = &'a Change> + use<'a> {
        let plan = self.plan;
        plan.drift.iter().filter(move |change| change.action != Action::NoOp || plan.mode == PlanMode::RefreshOnly)
    }

    /// The attributes that the planned changes depend on, directly or not.
    pub(crate) fn relevant_attributes(&self) -> Vec<(InstanceAddr, Path)> {
        let follower = Follower { config: self.config, narrowly: false };
        let changing = self.plan.changes.iter().filter(|change| change.action != Action::NoOp);
        let blocks: BTreeSet<_> = changing.map(|change| (&change.addr.module, &change.addr.resource)).collect();
        let mut start: Vec<_> = blocks
            .into_iter()
            .flat_map(|(module, resource)| follower.behind_resource(&Link::to_resource(module, resource)))
            .collect();
        let outputs = self.plan.outputs.iter().filter(|(_, output)| output.action != Action::NoOp);
        for output in outputs.filter_map(|(name, _)| self.config.module.outputs.get(name)) {
            start.extend(links(&ModuleAddr::default(), References::of_expr(&output.value)));
        }
        for module in self.child_modules(follower) {
            let outputs = follower.module(&module).into_iter().flat_map(|module| module.outputs.values());
            start.extend(outputs.flat_map(|output| links(&module, References::of_expr(&output.value))));
        }
        let all = reachable(start, |link| [follower.behind(link), follower.behind_resource(link)].concat());
        let attribute = |Link { module, to, rest }| match to {
            Reference::Resource { resource, key } => Some((InstanceAddr { module, resource, key }, rest)),
            _ => None,
        };
        all.into_iter().filter_map(attribute).collect()
    }

    /// The module instances that stay. State doesn't keep their outputs, so the peers count each as changing.
    fn child_modules(&self, follower: Follower<'_>) -> BTreeSet<ModuleAddr> {
        let staying =
            self.plan.changes.iter().filter(|change| !matches!(change.action, Action::Delete | Action::Forget));
        let read = self.plan.prior_state.instances().keys().filter(|addr| addr.resource.mode == Mode::Data);
        let homes: BTreeSet<_> = staying.map(|change| &change.addr).chain(read).map(|addr| &addr.module).collect();
        let mut open: Vec<_> = homes.into_iter().cloned().chain([ModuleAddr::default()]).collect();
        let mut all = BTreeSet::new();
        while let Some(module) = open.pop().filter(|_| self.plan.mode != PlanMode::Destroy) {
            if all.insert(module.clone()) {
                let calls = follower.module(&module).into_iter().flat_map(|module| module.calls.values());
                let single = calls.filter(|call| call.repetition.expr().is_none());
                open.extend(single.map(|call| module.child(call.name.clone(), Key::None)).chain(module.parent()));
            }
        }
        let covers =
            |target: &Target, module: &ModuleAddr| target.resource().is_none() && target.module().contains(module);
        let (targets, excludes) = (&self.plan.targets, &self.plan.excludes);
        all.retain(|module| {
            let targeted = targets.is_empty() || targets.iter().any(|target| covers(target, module));
            !module.is_root() && targeted && !excludes.iter().any(|target| covers(target, module))
        });
        all
    }
}

/// `before`, with only what `paths` lead to taken from `after`. A list or set is taken whole.
fn only_at(before: &Value, after: &Value, paths: &[&[Step]]) -> Value {
    if paths.iter().any(|path| path.is_empty()) || (before.entries().is_none() && after.entries().is_none()) {
        return after.clone();
    }
    let names: FxHashSet<_> = paths.iter().filter_map(|path| path[0].name()).collect();
    let kept = before.entries().into_iter().flatten().filter(|(name, _)| !names.contains(name)).cloned();
    let taken = names.iter().filter_map(|&name| {
        let inner: Vec<_> = paths.iter().filter(|path| path[0].name() == Some(name)).map(|path| &path[1..]).collect();
        Some((name.clone(), only_at(before.get(name).unwrap_or(&Value::NULL), after.get(name)?, &inner)))
    });
    Value::object(kept.chain(taken)).with_marks(before.marks() | after.marks())
}

impl Ui {
    /// Says whether there was any to show.
    pub(crate) fn write_drift(&self, out: &mut Text, view: &PlanView<'_>) -> bool {
        let (refresh_only, product) = (view.plan.mode == PlanMode::RefreshOnly, self.options().product);
        let mut relevant = FxHashMap::<_, Vec<Path>>::default();
        if !refresh_only && !view.plan.drift.is_empty() {
            view.relevant_attributes()
                .into_iter()
                .for_each(|(addr, path)| relevant.entry(addr).or_default().push(path));
        }
        let mut any = false;
        for change in view.reported_drift() {
            let paths = match relevant.get(&change.addr) {
                _ if refresh_only => vec![&[][..]],
                Some(paths) => paths.iter().map(Path::steps).collect(),
                None => continue,
            };
            let before = conceal_echoes(&change.before);
            let sides = [before.clone(), only_at(&before, &conceal_echoes(&change.after), &paths)];
            let mut node = object_node(view, change, &sides);
            if change.action == Action::Delete {
                node.remove_write_only();
            }
            if node.edit == Edit::Keep && !refresh_only {
                continue;
            }
            if !std::mem::replace(&mut any, true) {
                out.push("\n")
                    .paint(Style::Cyan, "Note:")
                    .paint(Style::Bold, format_args!(" Objects have changed outside of {product}"))
                    .push("\n");
            }
            let name = ObjectName::of(change);
            let fate = match (change.action, &change.previous_addr) {
                (Action::NoOp, Some(previous)) => format!("  # {previous} has moved to {name}"),
                (Action::Delete, _) => format!("  # {name} has been deleted"),
                _ => format!("  # {name} has changed"),
            };
            out.push("\n").paint(Style::Bold, fate).push("\n");
            if let Some(previous) = change.previous_addr.as_ref().filter(|_| change.action != Action::NoOp) {
                out.put(format_args!("  # (moved from {previous})\n"));
            }
            self.write_body(out, change, &node);
        }
        if any {
            out.push("\n").paragraph(match refresh_only {
                true => "This is a refresh-only plan. Applying it records these changes in the state, and touches no object.",
                false => "The plan below may undo or react to these changes, unless the configuration matches or ignores them.",
            });
        }
        any
    }
}
