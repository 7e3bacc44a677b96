//! An `[apps.NAME]` section. Its adapters' sections are read in `wiring`.

use pushwell_domain::{AppName, AppPolicy, CategoryPolicy, Invalid};

use super::Section;
use crate::{AppBuilder, wiring};

pub(super) fn read(name: AppName, section: &Section<'_>) -> Result<AppBuilder, Invalid> {
    let mut app = AppBuilder::new(name).policy(policy(section)?);
    for &(key, feature) in wiring::ADAPTER_SECTIONS.iter().filter(|(key, _)| section.has(key)) {
        let read =
            wiring::reader(key).ok_or_else(|| wiring::missing(section.name(key), feature))?;
        let section = section.section(key)?;
        app = read(app, &section).map_err(|invalid| section.as_written(invalid))?;
    }
    Ok(app)
}

fn policy(section: &Section<'_>) -> Result<AppPolicy, Invalid> {
    let mut policy = AppPolicy::default();
    policy.ttl = section.duration("ttl")?;
    policy.strict_categories = section.flag("strict_categories")?.unwrap_or_default();
    for (name, section) in section.section("categories")?.named_sections()? {
        policy.categories.insert(name, category(&section)?);
    }
    Ok(policy)
}

fn category(section: &Section<'_>) -> Result<CategoryPolicy, Invalid> {
    let mut policy = CategoryPolicy::default();
    policy.push = section.flag("push")?.unwrap_or(policy.push);
    policy.ttl = section.duration("ttl")?;
    policy.android_channel = section.literal("android_channel")?;
    policy.ignore_quiet_hours = section.flag("ignore_quiet_hours")?.unwrap_or_default();
    if policy.android_channel.as_ref().is_some_and(|channel| !(1..=255).contains(&channel.len())) {
        return Err(Invalid::new(section.name("android_channel"), "must be 1 to 255 bytes long"));
    }
    Ok(policy)
}
