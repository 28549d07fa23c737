//! Sensitive and ephemeral marks, and moving them off a value and back.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use crate::{Path, Step, Value};

/// A set of marks. Combine with `|`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Marks(u8);

/// Where a value's marks were.
pub type PathMarks = Vec<(Path, Marks)>;

impl Marks {
    pub const NONE: Marks = Marks(0);
    pub const SENSITIVE: Marks = Marks(1);
    pub const EPHEMERAL: Marks = Marks(2);
    pub const ALL: Marks = Marks(3);

    pub fn is_empty(self) -> bool {
        self == Marks::NONE
    }

    pub fn intersects(self, other: Marks) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_sensitive(self) -> bool {
        self.intersects(Marks::SENSITIVE)
    }

    pub fn is_ephemeral(self) -> bool {
        self.intersects(Marks::EPHEMERAL)
    }

    pub fn without(self, other: Marks) -> Marks {
        Marks(self.0 & !other.0)
    }
}

impl BitOr for Marks {
    type Output = Marks;

    fn bitor(self, other: Marks) -> Marks {
        Marks(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Marks) {
        self.0 |= other.0;
    }
}

impl fmt::Debug for Marks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match (self.is_sensitive(), self.is_ephemeral()) {
            (true, true) => "sensitive, ephemeral",
            (true, false) => "sensitive",
            (false, true) => "ephemeral",
            (false, false) => "unmarked",
        })
    }
}

impl Value {
    /// The marks on the value itself. See also [`Value::deep_marks`].
    pub fn marks(&self) -> Marks {
        self.marks
    }

    pub fn is_marked(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Shallow.
    pub fn is_sensitive(&self) -> bool {
        self.marks.is_sensitive()
    }

    /// Shallow.
    pub fn is_ephemeral(&self) -> bool {
        self.marks.is_ephemeral()
    }

    /// Whether there is a mark at any depth. O(1).
    pub fn contains_marks(&self) -> bool {
        !self.deep_marks().is_empty()
    }

    /// Adds marks to the value itself.
    pub fn with_marks(mut self, marks: Marks) -> Value {
        // Writing one byte of a value that is then copied whole stalls the processor, and there is rarely a mark.
        if marks != Marks::NONE {
            self.marks |= marks;
        }
        self
    }

    /// Removes marks from the value itself.
    pub fn without_marks(mut self, marks: Marks) -> Value {
        self.marks = self.marks.without(marks);
        self
    }

    pub fn sensitive(self) -> Value {
        self.with_marks(Marks::SENSITIVE)
    }

    /// Removes the given marks at every depth.
    pub fn without_marks_deep(&self, marks: Marks) -> Value {
        let value = self.clone().without_marks(marks);
        if !value.deep_marks().intersects(marks) {
            return value;
        }
        value.map_children(|_, child| child.without_marks_deep(marks))
    }

    /// The value with no mark at any depth.
    pub fn unmarked(&self) -> Value {
        self.without_marks_deep(Marks::ALL)
    }

    pub fn unmark_deep(&self) -> (Value, Marks) {
        (self.unmarked(), self.deep_marks())
    }

    /// Every marked part, outer before inner.
    pub fn path_marks(&self) -> PathMarks {
        let mut found = Vec::new();
        self.walk(|path, value| {
            if value.is_marked() {
                found.push((path.clone(), value.marks));
            }
            value.contains_marks()
        });
        found
    }

    /// The paths of the parts that carry `mark`.
    pub fn paths_marked(&self, mark: Marks) -> Vec<Path> {
        self.path_marks().into_iter().filter(|(_, marks)| marks.intersects(mark)).map(|(path, _)| path).collect()
    }

    /// Adds `marks` at each path. A path that leads nowhere is skipped, and one that leads into a set marks the set.
    pub fn mark_all(&self, paths: &[Path], marks: Marks) -> Value {
        self.mark_steps(paths.iter().map(Path::steps).collect(), marks)
    }

    fn mark_steps(&self, paths: Vec<&[Step]>, marks: Marks) -> Value {
        let mut own = Marks::NONE;
        let mut by_child = rustc_hash::FxHashMap::<usize, Vec<_>>::default();
        for steps in paths {
            match steps.split_first() {
                None => own = marks,
                Some((Step::Element(_), _)) if self.ty().is_set() => own = marks,
                Some((step, rest)) => {
                    if let Some(position) = self.position(step) {
                        by_child.entry(position).or_default().push(rest);
                    }
                }
            }
        }
        if by_child.is_empty() {
            return self.clone().with_marks(own);
        }
        let marked = self.map_children(|position, child| match by_child.remove(&position) {
            Some(paths) => child.mark_steps(paths, marks),
            None => child.clone(),
        });
        marked.with_marks(own)
    }
}
