//! Routes as values. Nothing here opens a connection.

use super::*;

const GATEWAY: &str =
    "model_provider = 'own'\n[model_providers.own]\nbase_url = 'http://gate.test/v1/'";

/// The upstream and the switch, or the reason for having none.
fn route(command: &str, env: &[(&str, &str)], files: &[(&str, &str)]) -> String {
    let root = tempfile::tempdir().unwrap();
    for (file, text) in files {
        std::fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
        std::fs::write(root.path().join(file), text).unwrap();
    }
    let argv: Vec<_> = command.split(' ').map(str::to_owned).collect();
    let (agent, agent_home) = (argv[0].clone(), root.path().join("home"));
    let (profile, state_dir, name) = Default::default();
    let order = Order { agent, profile, agent_home, state_dir, name };
    match Route::find(&order, &argv, &env.iter().copied().collect(), &root.path().join("repo/a")) {
        Ok(Route { base, switch }) => format!("{} by {switch:?}", base.url(&HeaderMap::new())),
        Err(reason) => reason.replace(root.path().to_str().unwrap(), ""),
    }
}

#[test]
fn claude_goes_to_its_own_base_url_or_else_to_anthropic() {
    let with = |url| route("claude", &[("ANTHROPIC_BASE_URL", url)], &[]);
    assert_eq!(with(""), r#"https://api.anthropic.com by Variable("ANTHROPIC_BASE_URL")"#);
    assert!(with("http://gate.test:81/a/").starts_with("http://gate.test:81/a by"));
    for odd in ["gate.test", "ftp://gate.test", "https://me:secret@gate.test", "http://a.test?k=1"]
    {
        assert_eq!(with(odd), "its base URL is not a plain http or https one");
    }
}

#[test]
fn codex_goes_to_the_provider_that_its_config_and_arguments_choose() {
    let with = |command, config| route(command, &[], &[("home/config.toml", config)]);
    assert_eq!(with("codex", ""), r#"https://api.openai.com/v1 by Setting("openai_base_url")"#);
    assert_eq!(
        with("codex", GATEWAY),
        r#"http://gate.test/v1 by Setting("model_providers.own.base_url")"#
    );
    let other = r#"codex --config=model_providers.own.base_url="http://b.test""#;
    assert!(with(other, GATEWAY).starts_with("http://b.test by"));
    assert!(with("codex -c model_provider=openai", GATEWAY).starts_with(OPENAI_API));
    assert_eq!(
        route("codex", &[("OPENAI_BASE_URL", "http://c.test")], &[]),
        r#"http://c.test by Variable("OPENAI_BASE_URL")"#
    );
    let above = [(".codex/config.toml", GATEWAY), ("repo/.git", "")];
    assert!(route("codex", &[], &above).starts_with(OPENAI_API));
    let login = HeaderMap::from_iter([("chatgpt-account-id".parse().unwrap(), 1.into())]);
    assert_eq!(Base::OpenAi.url(&login), CHATGPT_API);
}

#[test]
fn in_doubt_there_is_no_route() {
    let setting = r#"{"env":{"ANTHROPIC_BASE_URL":"http://gate.test"}}"#;
    let codex = |file, text| route("codex", &[], &[(file, text)]);
    for (found, reason) in [
        (route("claude", &[("https_proxy", "http://p.test")], &[]), "https_proxy is set"),
        (route(&format!("claude --settings {setting}"), &[], &[]), "--settings has"),
        (route("claude", &[], &[("home/settings.json", setting)]), "/home/settings.json has"),
        (route("claude", &[], &[("repo/.claude/settings.local.json", setting)]), "/repo/.claude"),
        (codex("repo/.codex/config.toml", GATEWAY), "/repo/.codex/config.toml has base_url"),
        (codex("home/work.config.toml", GATEWAY), "/home/work.config.toml has base_url"),
        (codex("home/config.toml", "[profiles.a]\nopenai_base_url = 'x'"), "a profile"),
        (codex("home/config.toml", "model_provider = 'ollama'"), "its provider has no base_url"),
        (codex("home/config.toml", "chatgpt_base_url = 'x'"), "chatgpt_base_url is set"),
        (codex("home/config.toml", "= ="), "/home/config.toml cannot be read"),
    ] {
        assert!(found.starts_with(reason), "{found}");
    }
}
