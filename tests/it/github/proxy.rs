//! `HTTPS_PROXY`, played by a listener on loopback that opens no tunnel.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::*;
use crate::harness::{Invocation, assert_mentions};

fn sync(fleet: &Fleet, proxy: &str) -> Invocation {
    fleet.muster(&["sync"]).env("HTTPS_PROXY", proxy)
}

#[test]
fn a_proxy_is_asked_for_a_tunnel_and_never_sees_the_token() {
    let (fleet, proxy) = (Fleet::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    fleet.configure("github: {api_url: 'https://git.invalid/api/v3'}");
    let url = format!("http://me:secret@{}", proxy.local_addr().unwrap());
    let (tell, heard) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in proxy.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let _ = tell.send(Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n"));
            let _ = stream.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
        }
    });
    let said = sync(&fleet, &url).env("GH_TOKEN", "a-token").fails(1);
    assert_mentions(&said, &["proxy authorization required"]);
    let request = heard.try_recv().unwrap();
    assert_mentions(&request, &["CONNECT git.invalid:443", "Basic bWU6c2VjcmV0"]);
    assert!(!request.contains("a-token") && !said.contains("secret"), "{request}\n{said}");
}

#[test]
fn a_proxy_that_cannot_be_used_is_named_unless_the_host_is_this_machine() {
    let (github, unusable) = (Github::start(), "socks5://me:secret@127.0.0.1:1");
    sync(&github.fleet(), unusable).ok();
    let fleet = Fleet::new();
    fleet.configure("github: {api_url: 'https://git.invalid/api/v3'}");
    let said = sync(&fleet, unusable).env("GH_TOKEN", "a-token").fails(1);
    assert!(said.contains("HTTPS_PROXY names no proxy") && !said.contains("secret"), "{said}");
}
