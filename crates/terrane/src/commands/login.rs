//! `login` and `logout`: tokens for private registries.

use terrane_install::login::{self, Flow};
use terrane_install::{Error, normal_host};

use super::init::Screen;
use crate::cli::{Command, flags};
use crate::context::Context;
use crate::outcome::{Exit, Outcome, fail};

pub const COMMANDS: &[Command] = &[
    Command {
        name: "login",
        summary: "Get and save a token for a registry",
        about: "Signs in to the host in a browser, and keeps its token in credentials.tfrc.json or with the \
                credentials helper. In automation, set TF_TOKEN_<host> instead.",
        operands: "[HOST]",
        flags: &[flags::INPUT],
        example: "terrane login registry.example.com",
        run: |cx| cx.block_on(log_in(cx)),
    },
    Command {
        name: "logout",
        summary: "Remove the saved token for a registry",
        about: "Removes the token from this machine. It stays valid until it is revoked on the host.",
        operands: "[HOST]",
        flags: &[],
        example: "terrane logout registry.example.com",
        run: log_out,
    },
];

fn host(cx: &Context) -> Outcome<String> {
    let default = (cx.dialect() == terrane_config::Dialect::Terraform).then_some("app.terraform.io");
    let Some(host) = cx.args.operand(0).or(default) else {
        return fail("Missing hostname", "Name the host, as in \"terrane login registry.example.com\".");
    };
    Ok(normal_host(host).map_err(|error| error.explain("Invalid hostname", "Cannot use it"))?)
}

async fn log_in(cx: &Context) -> Outcome {
    let host = host(cx)?;
    if !cx.may_ask() {
        return fail("Login is an interactive command", "Where nobody can answer, set TF_TOKEN_<host> instead.");
    }
    let failed = |error: Error| error.explain("Login failed", format!("Cannot log in to {host}"));
    let (settings, screen) = (cx.install_settings()?, Screen::new(cx));
    let client = screen.client(settings);
    let destination = settings.credentials.destination(&host).map_err(failed)?;
    let flow = login::flow(&client, &host).await.map_err(failed)?;
    let explanation = format!("A token for {host} will be kept in {destination}.\nOnly 'yes' will be accepted.");
    if !cx.confirm("Do you want to proceed?", &explanation)? {
        return fail("Login cancelled", "Nothing was changed.");
    }
    let token = match flow {
        Flow::Browser(grant) => grant.run(&client).await.map_err(failed)?,
        Flow::Paste(page) => {
            page.show(&client).map_err(failed)?;
            let token = cx.ask_secret(&format!("Token for {host}:"), "Make one on that page, and paste it here.")?;
            page.check(&client, token.trim()).await.map_err(failed)?;
            token
        }
    };
    settings.credentials.save(&host, Some(token.trim())).map_err(failed)?;
    cx.ui.success(&format!("Success! The token for {host} is saved."));
    Ok(Exit::Success)
}

fn log_out(cx: &Context) -> Outcome {
    let (host, credentials) = (host(cx)?, &cx.install_settings()?.credentials);
    if credentials.may_be_saved(&host) {
        credentials
            .save(&host, None)
            .map_err(|error| error.explain("Logout failed", format!("Cannot log out of {host}")))?;
        cx.ui.success(&format!("Success! The token for {host} is removed."));
    } else {
        cx.println(format!("No credentials for {host} are stored."));
    }
    Ok(Exit::Success)
}
