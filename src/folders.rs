//! Where scaletop keeps its files: the XDG folders, on macOS too.

use std::path::PathBuf;

use anyhow::Context;
use etcetera::BaseStrategy;

fn base() -> anyhow::Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().context("there is no home folder")
}

pub fn state(file: &str) -> anyhow::Result<PathBuf> {
    let base = base()?;
    Ok(base.state_dir().unwrap_or_else(|| base.data_dir()).join("scaletop").join(file))
}

pub fn config(file: &str) -> anyhow::Result<PathBuf> {
    Ok(base()?.config_dir().join("scaletop").join(file))
}
