//! `state replace-provider`.

use std::collections::BTreeSet;
use std::sync::Arc;

use terrane_config::address::{ProviderAddr, ProviderSource};
use terrane_state::Instance;

use super::{editing, existing};
use crate::context::Context;
use crate::outcome::{Exit, Outcome};

pub fn run(cx: &Context) -> Outcome {
    let [from, to] = [0, 1].map(|index| source(cx, &cx.args.operands[index]));
    let (from, to) = (from?, to?);
    // Terraform 0.12 recorded no host, so any host matches a provider of that time.
    let is_old = |source: &ProviderSource| source.namespace.as_ref() == "-";
    let matches =
        |source: &ProviderSource| *source == from || (is_old(source) && is_old(&from) && source.name == from.name);
    editing(cx, "state-replace-provider", async |workspace, mut state| {
        let mut resources = BTreeSet::new();
        for (addr, instance) in existing(&state)?.clone().instances() {
            if matches(&instance.provider.source) {
                let provider = Arc::new(ProviderAddr { source: to.clone(), ..(*instance.provider).clone() });
                state.insert(addr.clone(), Instance { provider, ..instance.clone() });
                resources.insert(addr.resource_addr());
            }
        }
        if resources.is_empty() {
            cx.println("No matching resources found.");
            return Ok(Exit::Success);
        }
        let count = resources.len();
        cx.println(format!("  ~ Updating provider:\n    - {from}\n    + {to}\n\nChanging {count} resources:\n"));
        resources.iter().for_each(|addr| cx.println(format!("  {addr}")));
        cx.println("");
        if !cx.args.switch("auto-approve")
            && !cx.confirm("Do you want to make these changes?", "Only 'yes' will be accepted.")?
        {
            cx.println("Cancelled replacing providers.");
            return Ok(Exit::Success);
        }
        workspace.save_edit(&state).await?;
        cx.println(format!("Successfully replaced provider for {count} resources."));
        Ok(Exit::Success)
    })
}

fn source(cx: &Context, text: &str) -> Outcome<ProviderSource> {
    match text.rsplit('/').collect::<Vec<_>>()[..] {
        [name, "-"] | [name, "-", _] => Ok(ProviderSource::new(cx.dialect().default_host(), "-", name)),
        _ => Ok(ProviderSource::parse(text, cx.dialect())?),
    }
}
