//! The edges of an order, rule by rule, before any has given way.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_config::address::{ConfigResource, Mode};
use terrane_plan::{Edge, Why};

use super::give_way::Strength;
use super::{Item, ItemId, Lessons, Lookalikes, StepId, Work};
use crate::graph::{LinkKind, NodeId};

/// Also gives the number of steps, barriers included.
pub(super) fn all(work: &Work<'_>, lessons: &Lessons) -> (usize, Vec<(Strength, Edge)>) {
    let mut edges = Edges { work, lessons, len: work.first_barrier(), list: Vec::new() };
    edges.follow_configuration();
    edges.checks_go_last();
    if work.deletes().next().is_some() {
        edges.follow_dependencies();
        if work.recover {
            edges.release_first();
            edges.follow_lessons();
            edges.delete_before_lookalikes();
        }
    }
    (edges.len, edges.list)
}

struct Edges<'a> {
    work: &'a Work<'a>,
    lessons: &'a Lessons,
    len: usize,
    list: Vec<(Strength, Edge)>,
}

/// Steps of one block that have the same dependencies, between two barriers. Edges join groups, not their members.
struct Group<'a> {
    item: &'a Item<'a>,
    role: Role,
    start: StepId,
    end: StepId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Write,
    Delete,
    /// Kept apart, so that edges which give way to a release stay in force for the block's other deletes.
    ReleasedDelete,
    LateDelete,
}

impl<'a> Edges<'a> {
    fn add(&mut self, first: StepId, then: StepId, why: Why, strength: Strength) {
        self.list.push((strength, Edge { first, then, why }));
    }

    fn join(&mut self, first: StepId, then: StepId) {
        self.add(first, then, Why::Member, Strength::Required);
    }

    fn barrier(&mut self) -> StepId {
        self.len += 1;
        self.len - 1
    }

    fn is_late(&self, id: ItemId) -> bool {
        self.work.items[id].late || self.lessons.turned.contains(&id)
    }

    fn follow_configuration(&mut self) {
        let work = self.work;
        for (id, node) in work.graph.nodes.iter().enumerate().filter(|(id, _)| work.active[*id]) {
            let entry = if work.graph.resource(id).is_some() { work.expand_step(id) } else { id };
            if entry != id {
                self.join(entry, id);
            }
            for link in node.links.iter().filter(|link| work.active[link.to]) {
                let why = if link.kind == LinkKind::Provider { Why::Provider } else { Why::Reference };
                self.add(link.to, entry, why, Strength::Required);
            }
        }
        for (id, item) in work.items.iter().enumerate() {
            let (write, remove) = (work.write_step(id), work.remove_step(id));
            if let Some(node) = item.node.filter(|_| item.write().is_some()) {
                self.join(work.expand_step(node), write);
                self.join(write, node);
            }
            if let Some(provider) = work.provider_node(item).filter(|_| item.change.action.deletes()) {
                self.add(provider, remove, Why::Provider, Strength::Required);
            }
            if item.change.action.is_replace() {
                let (first, then) = if self.is_late(id) { (write, remove) } else { (remove, write) };
                self.add(first, then, Why::Replacement, Strength::Required);
            }
        }
    }

    /// A check looks at the result of the whole apply.
    fn checks_go_last(&mut self) {
        let work = self.work;
        let scoped = work.graph.resource_nodes().filter(|(id, node)| work.active[*id] && node.block.check.is_some());
        let scoped: Vec<NodeId> = scoped.map(|(id, _)| id).collect();
        if scoped.is_empty() {
            return;
        }
        let end = self.barrier();
        for (id, _) in work.items.iter().enumerate().filter(|(_, item)| item.block.resource.mode == Mode::Managed) {
            self.join(work.write_step(id), end);
            self.join(work.remove_step(id), end);
        }
        scoped.into_iter().for_each(|node| self.add(end, work.expand_step(node), Why::Reference, Strength::Habit));
    }

    fn groups(&mut self) -> Vec<Group<'a>> {
        let work = self.work;
        let mut groups: Vec<Group<'a>> = Vec::new();
        let mut of_block: FxHashMap<(&ConfigResource, Role), Vec<usize>> = FxHashMap::default();
        for (id, item) in work.items.iter().enumerate().filter(|(_, item)| item.block.resource.mode == Mode::Managed) {
            let delete = match self.is_late(id) {
                true => Role::LateDelete,
                false if work.releasers_first(item).next().is_some() => Role::ReleasedDelete,
                false => Role::Delete,
            };
            let write = item.write().map(|_| (Role::Write, work.write_step(id)));
            for (role, step) in
                write.into_iter().chain(item.change.action.deletes().then(|| (delete, work.remove_step(id))))
            {
                let (siblings, own) = (of_block.entry((&item.block, role)).or_default(), item.stored_dependencies());
                let alike = |other: &[ConfigResource]| std::ptr::eq(own, other) || own == other;
                let group = siblings.iter().copied().find(|&group| alike(groups[group].item.stored_dependencies()));
                let group = group.unwrap_or_else(|| {
                    siblings.push(groups.len());
                    groups.push(Group { item, role, start: self.barrier(), end: self.barrier() });
                    groups.len() - 1
                });
                self.join(groups[group].start, step);
                self.join(step, groups[group].end);
            }
        }
        groups
    }

    /// Rules 1 and 2.
    fn follow_dependencies(&mut self) {
        let (work, groups) = (self.work, self.groups());
        let mut by_block: FxHashMap<&ConfigResource, Vec<&Group<'_>>> = FxHashMap::default();
        groups.iter().for_each(|group| by_block.entry(&group.item.block).or_default().push(group));
        let evidence = LazyCell::new(|| held_blocks(work));
        for child in &groups {
            let item = child.item;
            let stored: FxHashSet<&ConfigResource> = item.stored_dependencies().iter().collect();
            let configured = item.node.map(|node| work.graph.dependencies(node)).unwrap_or_default();
            let newer = configured.iter().filter(|block| !stored.contains(block));
            for block in item.stored_dependencies().iter().chain(newer).filter(|block| **block != item.block) {
                for parent in by_block.get(block).into_iter().flatten() {
                    let strength = || match stored.contains(block) {
                        false => Strength::Configured,
                        // Objects still hold each other as they did, whatever the configuration has come to say.
                        true if is_reversed(work, item, parent.item) && !evidence.contains(&(&item.block, block)) => {
                            Strength::Habit
                        }
                        true => Strength::Stored,
                    };
                    let (first, then, why, strength) = match (child.role, parent.role) {
                        (Role::Write, Role::Write) => continue,
                        (Role::Write, Role::LateDelete) if stored.contains(block) => {
                            (child, *parent, Why::CreateBeforeDestroy, Strength::Late)
                        }
                        (Role::Write, Role::LateDelete) => (child, *parent, Why::CreateBeforeDestroy, Strength::Habit),
                        (Role::Write, _) if item.stored.is_none() => continue,
                        (Role::Write, _) => (*parent, child, Why::DeleteBeforeWrite, Strength::Habit),
                        (Role::LateDelete, Role::Write) => (*parent, child, Why::CreateBeforeDestroy, Strength::Habit),
                        (_, Role::Write) => (child, *parent, Why::DeleteBeforeWrite, Strength::Habit),
                        _ => (child, *parent, Why::DependentDeletedFirst, strength()),
                    };
                    self.add(first.end, then.start, why, strength);
                }
            }
        }
    }

    /// Rule 3.
    fn release_first(&mut self) {
        let work = self.work;
        for (id, item) in work.deletes() {
            let (updates, strength) = match self.is_late(id) {
                true => (item.releasers.clone(), Strength::Late),
                false => (work.releasers_first(item).collect(), Strength::Release),
            };
            for update in updates {
                self.add(work.write_step(update), work.remove_step(id), Why::Release, strength);
            }
        }
    }

    fn follow_lessons(&mut self) {
        let work = self.work;
        for &(held, holder) in &self.lessons.holders {
            self.add(work.remove_step(holder), work.remove_step(held), Why::DependentDeletedFirst, Strength::Refused);
        }
        for &(delete, write) in &self.lessons.conflicts {
            self.add(work.remove_step(delete), work.write_step(write), Why::DeleteBeforeWrite, Strength::SameObject);
        }
    }

    /// Rule 4.
    fn delete_before_lookalikes(&mut self) {
        let work = self.work;
        if work.creates().next().is_none() {
            return;
        }
        let early = work.deletes().filter(|(id, _)| !self.is_late(*id));
        let mut lookalikes = Lookalikes::new(early.filter_map(|(id, item)| Some((id, item.old_identity()?))));
        let mut barriers: FxHashMap<usize, StepId> = FxHashMap::default();
        for (id, item) in work.creates() {
            for group in item.new_identity().map(|identity| lookalikes.groups_like(&identity)).unwrap_or_default() {
                let deleted = *barriers.entry(group).or_insert_with(|| {
                    let barrier = self.barrier();
                    lookalikes.group(group).iter().for_each(|&delete| self.join(work.remove_step(delete), barrier));
                    barrier
                });
                self.add(deleted, work.write_step(id), Why::MaybeSameObject, Strength::SameObject);
            }
        }
    }
}

/// Whether the configuration now has the former parent depend on its former child.
fn is_reversed(work: &Work<'_>, child: &Item<'_>, parent: &Item<'_>) -> bool {
    let nodes = child.node.zip(parent.node);
    nodes.is_some_and(|(child, parent)| work.graph.resources_behind(parent).binary_search(&child).is_ok())
}

/// The pairs of blocks in which an object of the first holds one of the second, and both are to be deleted.
fn held_blocks<'a>(work: &'a Work<'a>) -> FxHashSet<(&'a ConfigResource, &'a ConfigResource)> {
    work.holdings().into_iter().map(|(held, holder)| (&work.items[holder].block, &work.items[held].block)).collect()
}
