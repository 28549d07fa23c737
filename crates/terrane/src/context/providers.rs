//! Joins the installed packages, the plugin client and the built-in provider into one launcher.

use std::path::Path;
use std::sync::Arc;

use terrane_builtin::BuiltIn;
use terrane_config::Config;
use terrane_config::address::ProviderSource;
use terrane_install::{Installed, LockFile};
use terrane_provider::{Launcher, Options, Package, Plugins, Problem, Reattached};
use terrane_syntax::Diagnostic;

use super::{Context, once};
use crate::backend;
use crate::outcome::{OrFail, Outcome};

impl Context {
    /// Read once, so `init` should not use it.
    pub fn lock_file(&self) -> Outcome<&LockFile> {
        once(&self.lock_file, || Ok(LockFile::read(Path::new("."))?))
    }

    pub fn installed(&self) -> Outcome<&Arc<Installed>> {
        once(&self.installed, || {
            Ok(Arc::new(Installed::new(self.lock_file()?.clone(), &self.data_dir, self.install_settings()?)))
        })
    }

    pub fn launcher(&self) -> Outcome<Arc<dyn Launcher>> {
        let plugins = once(&self.plugins, || {
            let installed = self.installed()?.clone();
            let locate = move |source: &str| {
                let found = source.parse::<ProviderSource>().and_then(|source| installed.find(&source));
                let package = found.map_err(|error: Diagnostic| Problem::error(&error.summary, &error.detail))?;
                Ok(Package { executable: package.executable, hash: package.hash })
            };
            let options = Options {
                schema_cache: terrane_install::cache_dir().map(|dir| dir.join("schemas")),
                reattached: reattached()?,
                engine_version: self.dialect().language_version().to_string(),
                ..Options::new(Box::new(locate))
            };
            let built_in = Arc::new(BuiltIn::new(backend::remote_states(self)));
            let plugins = Plugins::new(self.threads().foreground().clone(), options);
            Ok(Arc::new(plugins.with_built_in(terrane_builtin::SOURCE, terrane_builtin::schemas(), built_in)))
        })?;
        Ok(plugins.clone())
    }

    /// The configuration, for a command that needs its providers. They start while it is being parsed.
    pub fn config_with_providers(&self) -> Outcome<Arc<Config>> {
        let launcher = self.launcher()?;
        self.lock_file()?.providers.keys().for_each(|source| launcher.prestart(&source.to_string()));
        let config = self.config()?;
        tracing::debug!("loaded {} modules, read as {}", config.walk().count(), self.dialect().name());
        let (mut required, reattached) = (config.provider_requirements(), reattached()?);
        required.retain(|source, _| !reattached.contains(&source.to_string()));
        self.warn_later(self.installed()?.check(&required))?;
        Ok(config)
    }
}

fn reattached() -> Outcome<Reattached> {
    Reattached::from_env().or_fail("Invalid TF_REATTACH_PROVIDERS")
}
