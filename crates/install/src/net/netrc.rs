//! Passwords for HTTP module sources, from a `.netrc` file.

use std::path::Path;

use url::Url;

use crate::error::Result;
use crate::files;

pub fn find(file: Option<&Path>, url: &Url) -> Result<Option<(String, String)>> {
    let text = file.map(files::read_if_found).transpose()?.flatten().unwrap_or_default();
    Ok(login_in(&text, &[url.authority(), url.host_str().unwrap_or_default()]))
}

fn login_in(text: &str, names: &[&str]) -> Option<(String, String)> {
    let mut words = text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(str::split_whitespace);
    let (mut found, mut user, mut password) = (false, "", "");
    while let Some(word) = words.next() {
        match word {
            "machine" | "default" if found => break,
            "machine" => found = names.contains(&words.next()?),
            "default" => found = true,
            "login" | "password" | "account" if !found => drop(words.next()),
            "login" => user = words.next()?,
            "password" => password = words.next()?,
            _ => {}
        }
    }
    found.then(|| (user.to_owned(), password.to_owned()))
}

#[test]
fn a_host_gets_its_own_entry_or_the_default() {
    let text =
        "# machine b\nmachine a login x password default\nmachine b\n  login y\n  password z\ndefault login anon";
    for (host, user, password) in [("a", "x", "default"), ("b", "y", "z"), ("c", "anon", "")] {
        assert_eq!(login_in(text, &[host]), Some((user.to_owned(), password.to_owned())));
    }
    assert_eq!(login_in("machine a login x password y", &["b"]), None);
}
