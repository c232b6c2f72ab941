//! Saving one key into files of every shape.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;
use crate::testing::{home, mode};

const KEY: &str = "terminal_new_layout";

#[test]
fn only_the_key_changes() {
    // `@` stands for the key.
    let cases = [
        ("", "ui:\n  @: tabs\n"),
        ("# é", "# é\nui:\n  @: tabs\n"),
        ("agent: {}\r\n", "agent: {}\r\nui:\r\n  @: tabs\r\n"),
        ("---\n  agent:\n...\n", "---\n  agent:\n  ui:\n    @: tabs\n...\n"),
        ("# é\nui:\n  @:   split # why\n", "# é\nui:\n  @:   tabs # why\n"),
        ("\u{FEFF}ui:\r\n  @: \"split\" # a\r\n", "\u{FEFF}ui:\r\n  @: tabs # a\r\n"),
        ("ui:\n  @: # later\n", "ui:\n  @: tabs # later\n"),
        ("ui:\n  @: ~\n", "ui:\n  @: tabs\n"),
        ("ui:\n  @:", "ui:\n  @: tabs"),
        ("ui: # a\n    # b\n    notify: off", "ui: # a\n    @: tabs\n    # b\n    notify: off"),
        ("ui:\n  # @: split\nagent:\n", "ui:\n  @: tabs\n  # @: split\nagent:\n"),
        ("ui: null # a\n", "ui: # a\n  @: tabs\n"),
        ("ui:", "ui:\n  @: tabs"),
        ("ui: {}\n", "ui: {@: tabs}\n"),
        ("ui: {notify: off}\n", "ui: {@: tabs, notify: off}\n"),
        ("{\"ui\": {\"@\": \"split\"}}", "{\"ui\": {\"@\": tabs}}"),
        ("{agent: {}}", "{ui: {@: tabs}, agent: {}}"),
        ("ui:\n  notify: off\nui:\n  @: split\n", "ui:\n  notify: off\nui:\n  @: tabs\n"),
        ("other:\n  @: split\n", "other:\n  @: split\nui:\n  @: tabs\n"),
    ];
    for (before, after) in cases {
        let (_dir, home) = home();
        fs::write(home.config_file(), before.replace('@', KEY)).unwrap();
        for _ in 0..2 {
            let saved = Config::save_new_layout(&home, NewLayout::Tabs);
            let text = fs::read_to_string(home.config_file()).unwrap().replace(KEY, "@");
            assert_eq!((saved, text.as_str()), (Ok(()), after));
        }
    }
}

#[test]
fn a_broken_or_entangled_file_is_left_alone() {
    let entangled = "ui:\n  terminal_new_layout: &a split\n  credit_recovery_prompt: *a\n";
    for text in ["ui: [", "ui:\n  notify: loud\n", entangled] {
        let (_dir, home) = home();
        fs::write(home.config_file(), text).unwrap();
        Config::save_new_layout(&home, NewLayout::Tabs).unwrap_err();
        assert_eq!(fs::read_to_string(home.config_file()).unwrap(), text);
    }
}

#[test]
fn a_link_its_target_s_mode_and_its_encoding_stay() {
    let (dir, home) = home();
    let target = dir.path().join("dotfiles/muster.yaml");
    symlink("dotfiles/muster.yaml", home.config_file()).unwrap();
    Config::save_new_layout(&home, NewLayout::Tabs).unwrap();
    assert_eq!(fs::read_to_string(&target).unwrap(), "ui:\n  terminal_new_layout: tabs\n");

    let utf16 = |value: &str| -> Vec<u8> {
        let text = format!("\u{FEFF}ui:\n  {KEY}: {value}\n");
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    fs::write(&target, utf16("tabs")).unwrap();
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    Config::save_new_layout(&home, NewLayout::Split).unwrap();
    assert!(home.config_file().is_symlink());
    assert_eq!((fs::read(&target).unwrap(), mode(&target)), (utf16("split"), 0o640));

    fs::set_permissions(&target, Permissions::from_mode(0o440)).unwrap();
    let problem = Config::save_new_layout(&home, NewLayout::Tabs).unwrap_err();
    assert_eq!(problem.causes, ["the file is read-only"]);
}
