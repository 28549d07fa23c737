//! Random configurations, and the edits that people make to them.

use std::fmt::Write;

use fastrand::Rng;
use terrane_config::Snapshot;

use crate::cloud::TYPES;

/// A block may refer only to those before it, so there is never a cycle.
#[derive(Clone, Default)]
pub struct Design {
    blocks: Vec<Block>,
    moves: Vec<(String, String)>,
    serial: usize,
}

#[derive(Clone)]
struct Block {
    /// Stays the same through every edit.
    number: usize,
    /// Its name in the configuration.
    label: usize,
    /// What its objects' names are made from.
    name: usize,
    type_name: &'static str,
    in_module: bool,
    shape: Shape,
    /// Turns the names of its instances, so that one takes another's.
    shift: usize,
    uses: Vec<usize>,
    parents: Vec<usize>,
    version: usize,
    note: usize,
    create_first: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Single,
    Count(usize),
    /// The keys from the first number up to the second.
    Keys(usize, usize),
    /// A count that the first object of the block with this number gives.
    CountFrom(usize),
}

impl Design {
    pub fn edit(&mut self, rng: &mut Rng) {
        self.serial += 1;
        let (fresh, len) = (self.serial, self.blocks.len());
        if len < 2 || (len < 7 && rng.u8(0..4) == 0) {
            return self.add(rng);
        }
        let at = rng.usize(0..len);
        let earlier: Vec<usize> = self.blocks[..at].iter().map(|block| block.number).collect();
        let block = &mut self.blocks[at];
        match rng.u8(0..14) {
            0 | 1 => drop(self.blocks.remove(at)),
            2 => {
                let old = block.address();
                block.label = fresh;
                if rng.bool() {
                    self.moves.push((old, block.address()));
                }
            }
            3 => self.reverse(at, rng),
            4 => block.shape = shape(rng, &earlier),
            5 => block.shift += 1,
            6 => (block.version, block.name) = (block.version + 1, fresh),
            7 => block.version += 1,
            8 => block.note += 1,
            9 => block.uses = pick(rng, &earlier),
            10 => block.parents = pick(rng, &earlier),
            11 => block.create_first ^= true,
            12 => (block.in_module, block.label) = (!block.in_module, fresh),
            _ => (block.label, block.name) = (fresh, fresh),
        }
    }

    fn add(&mut self, rng: &mut Rng) {
        let (number, at) = (self.serial, rng.usize(0..=self.blocks.len()));
        let earlier: Vec<usize> = self.blocks[..at].iter().map(|block| block.number).collect();
        let block = Block {
            number,
            label: number,
            name: number,
            type_name: TYPES[rng.usize(0..TYPES.len())],
            in_module: rng.u8(0..4) == 0,
            shape: shape(rng, &earlier),
            shift: 0,
            uses: pick(rng, &earlier),
            parents: if rng.bool() { pick(rng, &earlier) } else { Vec::new() },
            version: 0,
            note: 0,
            create_first: rng.u8(0..5) == 0,
        };
        self.blocks.insert(at, block);
        self.blocks[at + 1..].iter_mut().filter(|_| rng.u8(0..3) == 0).for_each(|later| later.uses.push(number));
    }

    /// Moves a block to the front, and has what it referred to refer to it.
    fn reverse(&mut self, at: usize, rng: &mut Rng) {
        let mut block = self.blocks.remove(at);
        let held = [std::mem::take(&mut block.uses), std::mem::take(&mut block.parents)].concat();
        for other in self.blocks.iter_mut().filter(|other| held.contains(&other.number)) {
            if rng.bool() { &mut other.uses } else { &mut other.parents }.push(block.number);
        }
        self.blocks.insert(0, block);
    }

    pub fn address(&self, rng: &mut Rng) -> Option<String> {
        rng.choice(&self.blocks).map(Block::address)
    }

    /// The blocks that have `create_before_destroy`, or that such a block needs.
    pub fn creating_first(&self) -> Vec<String> {
        let (mut needed, mut found) = (Vec::new(), Vec::new());
        for block in self.blocks.iter().rev() {
            if block.create_first || needed.contains(&block.number) {
                needed.extend(block.uses.iter().chain(&block.parents));
                needed.extend(if let Shape::CountFrom(number) = block.shape { Some(number) } else { None });
                found.push(block.address());
            }
        }
        found
    }

    pub fn forget_moves(&mut self) {
        self.moves.clear();
    }

    pub fn files(&self) -> Snapshot {
        let (mut files, mut main) = (Snapshot::default(), String::new());
        for (at, block) in self.blocks.iter().enumerate() {
            let find = |number: &usize| self.blocks[..at].iter().find(|other| other.number == *number);
            let ids = |numbers: &[usize]| {
                let lists: Vec<String> = numbers.iter().filter_map(find).map(|other| other.each("id")).collect();
                format!("concat([], {})", lists.join(", "))
            };
            let (repetition, index) = match block.shape {
                Shape::Count(count) => (format!("count = {count}"), "count.index"),
                Shape::Keys(from, to) => {
                    (format!("for_each = {{ for n in range({from}, {to}) : \"k${{n}}\" => n }}"), "each.value")
                }
                Shape::CountFrom(number) => {
                    let sizes = find(&number).map_or_else(|| "[]".into(), |other| other.each("size"));
                    (format!("count = concat({sizes}, [1])[0]"), "count.index")
                }
                Shape::Single => (String::new(), "0"),
            };
            let Block { label, name, shift, version, note, type_name, create_first, .. } = block;
            let mut arguments = vec![
                ("label", format!("\"b{label}-${{{index}}}\"")),
                ("note", format!("\"{note}\"")),
                ("uses", ids(&block.uses)),
                ("parents", ids(&block.parents)),
                (if block.in_module { "release" } else { "version" }, format!("\"{}\"", "v".repeat(*version))),
            ];
            if *type_name != "sim_generated" {
                arguments.push(("name", format!("\"n{name}-${{({index} + {shift}) % 4}}\"")));
            }
            let lines = |line: &dyn Fn(&str, &str) -> String| {
                arguments.iter().map(|(name, value)| line(name, value)).collect::<String>()
            };
            let (given, lifecycle) = (
                lines(&|name, value| format!("  {name} = {value}\n")),
                format!("lifecycle {{ create_before_destroy = {create_first} }}"),
            );
            if block.in_module {
                let variables = lines(&|name, _| format!("variable \"{name}\" {{}}\n"));
                let passed = lines(&|name, _| format!("  {} = var.{name}\n", name.replace("release", "version")));
                let outputs = ["id", "size"]
                    .map(|name| format!("output \"{name}\" {{ value = {type_name}.this.{name} }}\n"))
                    .concat();
                let text =
                    format!("{variables}resource \"{type_name}\" \"this\" {{\n{passed}  {lifecycle}\n}}\n{outputs}");
                files.files.insert(format!("m{label}/main.tf"), text);
                writeln!(main, "module \"b{label}\" {{\n  source = \"./m{label}\"\n  {repetition}\n{given}}}").unwrap();
            } else {
                writeln!(main, "resource \"{type_name}\" \"b{label}\" {{\n  {repetition}\n{given}  {lifecycle}\n}}")
                    .unwrap();
            }
        }
        for (from, to) in &self.moves {
            writeln!(main, "moved {{\n  from = {from}\n  to = {to}\n}}").unwrap();
        }
        files.files.insert("main.tf".into(), main);
        files
    }
}

impl Block {
    fn address(&self) -> String {
        format!("{}.b{}", if self.in_module { "module" } else { self.type_name }, self.label)
    }

    /// A list of one attribute of every instance.
    fn each(&self, attribute: &str) -> String {
        match self.shape {
            Shape::Single => format!("[{}.{attribute}]", self.address()),
            Shape::Keys(..) => format!("values({})[*].{attribute}", self.address()),
            _ => format!("{}[*].{attribute}", self.address()),
        }
    }
}

fn shape(rng: &mut Rng, earlier: &[usize]) -> Shape {
    match rng.u8(0..10) {
        0 | 1 => Shape::Count(rng.usize(0..4)),
        2 => Shape::Keys(rng.usize(0..2), rng.usize(2..4)),
        3 => rng.choice(earlier).map_or(Shape::Single, |number| Shape::CountFrom(*number)),
        _ => Shape::Single,
    }
}

fn pick(rng: &mut Rng, from: &[usize]) -> Vec<usize> {
    from.iter().copied().filter(|_| rng.u8(0..3) == 0).collect()
}
