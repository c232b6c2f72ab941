use super::*;
use crate::testing::Sandbox;

fn remote(url: &str) -> Remote {
    Remote { name: "origin".to_owned(), url: url.to_owned() }
}

#[test]
fn a_remote_is_known_by_host_and_name_and_keeps_its_protocol_for_a_fork() {
    for (url, is_it, fork) in [
        ("https://github.com/Acme/API", true, None),
        ("git@github.com:acme/api.git", true, Some("git@github.com:kim/api.git")),
        (
            "ssh://git@ssh.github.com:443/acme/api/",
            true,
            Some("ssh://git@ssh.github.com:443/kim/api.git"),
        ),
        ("work:acme/api.git", true, Some("work:kim/api.git")),
        ("/mirrors/acme/api.git", true, None),
        ("https://example.com/acme/api.git", false, None),
        ("https://github.com/notacme/api.git", false, None),
        ("ключи", false, None),
    ] {
        assert_eq!(remote(url).is("github.com", "acme/api"), is_it, "{url}");
        assert_eq!(remote(url).neighbour("acme/api", "kim/api").as_deref(), fork, "{url}");
    }
}

#[test]
fn a_clone_is_whole_or_absent_and_a_fetch_moves_no_branch() {
    let sandbox = Sandbox::new();
    let (origin, clone) = (sandbox.repository("origin"), sandbox.dir.join("clones/acme/api"));
    assert!(sandbox.git.clone_once("--upload-pack=false", &clone).is_err());
    assert!(!clone.exists());

    let url = origin.to_str().unwrap();
    sandbox.git.clone_once(url, &clone).unwrap();
    let (first, second) =
        (sandbox.run(&clone, &["rev-parse", "trunk"]), sandbox.commit(&origin, "new.txt", "two"));
    sandbox.git.clone_once(url, &clone).unwrap();
    assert_eq!(sandbox.git.remotes(&clone).unwrap(), [remote(url)]);
    assert_eq!(sandbox.git.fetch(&clone, "origin", "HEAD").unwrap(), second);
    assert_eq!(sandbox.run(&clone, &["rev-parse", "trunk"]), first);
    assert_eq!(sandbox.git.merge_base(&clone, &first, &second), Some(first));
}
