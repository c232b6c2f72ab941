//! Finding the home from variables, and making it.

use std::fs;
use std::os::unix::ffi::OsStringExt;

use super::*;
use crate::testing::{home, mode};

fn from(variables: &[(&str, &str)]) -> Home {
    let variable = |name: &str| variables.iter().rfind(|(key, _)| *key == name).map(|v| v.1.into());
    Home::from_variables(variable, Some("/home/user".into())).unwrap()
}

#[test]
fn xdg_applies_unless_muster_home_is_set() {
    let home = from(&[("MUSTER_HOME", ""), ("XDG_DATA_HOME", "/data"), ("XDG_STATE_HOME", "rel")]);
    assert_eq!(home.config_file(), Path::new("/home/user/.config/muster/config.yaml"));
    assert_eq!(home.log_dir(), Path::new("/home/user/.local/state/muster/log"));
    assert_eq!(home.worktrees_dir(), Path::new("/data/muster/worktrees"));

    let home = from(&[("MUSTER_HOME", "~/m/"), ("XDG_DATA_HOME", "/data")]);
    assert_eq!(home.worktrees_dir(), Path::new("/home/user/m/worktrees"));
    let relative = from(&[("MUSTER_HOME", "./m")]);
    assert_eq!(relative.state_dir(), std::env::current_dir().unwrap().join("m"));
}

#[test]
fn its_variables_lead_back_to_it_from_any_other_home() {
    for home in [from(&[]), from(&[("XDG_DATA_HOME", "/data")]), from(&[("MUSTER_HOME", "m")])] {
        let own = home.variables();
        let mut variables = vec![("MUSTER_HOME", "/other"), ("XDG_STATE_HOME", "/other")];
        variables.extend(own.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        assert_eq!(from(&variables), home);
    }
}

#[test]
fn a_missing_or_unspellable_home_is_explained() {
    assert_eq!(
        Home::from_variables(|_| None, None).unwrap_err().message,
        "Cannot find your home folder"
    );
    let latin = Home::from_variables(|_| Some(OsString::from_vec(b"/caf\xe9".to_vec())), None);
    assert_eq!(latin.unwrap_err().causes, ["the path is not valid UTF-8"]);
}

#[test]
fn it_is_private_and_its_binary_link_follows_upgrades() {
    let (dir, home) = home();
    home.create().unwrap();
    home.create().unwrap();
    for folder in [home.state_dir(), home.pending_dir(), home.worktrees_dir()] {
        assert_eq!(mode(&folder), 0o700);
    }
    for version in ["old", "new"] {
        fs::write(dir.path().join(version), version).unwrap();
        home.link_binary(&dir.path().join(version)).unwrap();
        home.link_binary(&home.stable_binary()).unwrap();
        assert_eq!(fs::read_to_string(home.stable_binary()).unwrap(), version);
    }
}

#[test]
fn a_binary_that_was_put_in_its_link_s_place_stays() {
    let (_dir, home) = home();
    fs::create_dir(home.state_dir().join("bin")).unwrap();
    fs::write(home.stable_binary(), "copied").unwrap();
    home.link_binary(&home.stable_binary()).unwrap();
    assert_eq!(fs::read_to_string(home.stable_binary()).unwrap(), "copied");
}
