//! Runs each fuzz target on seeded mutations of valid inputs. `FUZZ_ROUNDS` and `FUZZ_SEED` make a longer or other run.

mod mutate;
mod seeds;

use std::panic::catch_unwind;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn survives(target: fn(&[u8]) -> bool, seeds: Vec<Vec<u8>>) {
    let run = move || {
        assert!(seeds.iter().any(|seed| target(seed)), "no seed is valid, so mutations would test little");
        let mut rng = fastrand::Rng::with_seed(setting("FUZZ_SEED", 1));
        let inputs = (0..setting("FUZZ_ROUNDS", 1000)).map(|_| mutate::mutant(&mut rng, &seeds));
        let failures = inputs.filter(|input| catch_unwind(|| target(input)).is_err()).take(5);
        failures.map(|input| input.escape_ascii().to_string()).collect::<Vec<_>>()
    };
    // The binary runs on a stack of this size too.
    let failures = std::thread::Builder::new().stack_size(64 << 20).spawn(run).unwrap().join().unwrap();
    assert!(failures.is_empty(), "these inputs panic:\n{}", failures.join("\n"));
}

macro_rules! targets {
    ($($name:ident: $seeds:expr,)*) => {$(
        #[test]
        fn $name() {
            survives(terrane_fuzz::$name, $seeds);
        }
    )*};
}

targets! {
    address: seeds::lines("seeds/address"),
    document: seeds::files("seeds/document"),
    expression: seeds::expressions(),
    hcl: seeds::files("seeds/hcl"),
    hcl_json: seeds::files("seeds/hcl_json"),
    journal: seeds::files("seeds/journal"),
    msgpack: seeds::msgpack(),
    saved_plan: vec![seeds::saved_plan()],
    state: seeds::files("seeds/state"),
    template: seeds::files("seeds/template"),
}
