//! Reaches a host through `HTTPS_PROXY`, as `gh` and git would. octocrab's own client ignores it.
//!
//! TLS runs through the tunnel, so the proxy learns the host's name and never the token.

use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::USER_AGENT;
use http::{HeaderValue, Uri};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::rt::TokioExecutor;
use muster_events::Problem;
use muster_home::Environment;
use octocrab::service::middleware::auth_header::AuthHeaderLayer;
use octocrab::service::middleware::base_uri::BaseUriLayer;
use octocrab::service::middleware::extra_headers::ExtraHeadersLayer;
use octocrab::{AuthState, OctoBody, Octocrab, OctocrabBuilder};
use percent_encoding::percent_decode_str;
use tower_http::follow_redirect::FollowRedirectLayer;

#[derive(Debug, PartialEq)]
pub struct Proxy {
    address: Uri,
    authorization: Option<HeaderValue>,
}

impl Proxy {
    /// `None` where `target` is reached directly, as this machine always is.
    pub fn to(target: &Uri, env: &Environment) -> Result<Option<Self>, Problem> {
        let first = |names: [&'static str; 2]| {
            names.into_iter().find_map(|it| Some((it, env.get(it).filter(|it| !it.is_empty())?)))
        };
        let exempt = first(["NO_PROXY", "no_proxy"]).map_or("", |(_, list)| list);
        let named = first(["HTTPS_PROXY", "https_proxy"]).filter(|_| !is_direct(target, exempt));
        let Some((name, url)) = named else { return Ok(None) };
        // Its value may hold a password, so it is not quoted.
        Self::parse(url).map(Some).ok_or_else(|| {
            Problem::new(format!("{name} names no proxy that muster can use"))
                .hint("Give it as http://[USER:PASSWORD@]HOST:PORT, or list the host in NO_PROXY.")
        })
    }

    fn parse(url: &str) -> Option<Self> {
        let url = url
            .trim()
            .parse::<Uri>()
            .ok()
            .filter(|it| it.scheme().is_none_or(|it| it == "http"))?;
        let authority = url.authority()?.as_str();
        let (login, address) = authority.rsplit_once('@').unzip();
        let authorization = login.and_then(|login| {
            let colon = if login.contains(':') { "" } else { ":" };
            let login: Vec<_> = percent_decode_str(login).chain(colon.bytes()).collect();
            format!("Basic {}", BASE64_STANDARD.encode(login)).parse().ok()
        });
        let address = format!("http://{}", address.unwrap_or(authority)).parse().ok()?;
        Some(Self { address, authorization })
    }

    /// Has the layers of octocrab's default client, over a tunnel.
    pub fn client(self, origin: Uri, token: &str) -> Result<Octocrab, Box<dyn Error>> {
        let mut tunnel = Tunnel::new(self.address, HttpConnector::new());
        if let Some(authorization) = self.authorization {
            tunnel = tunnel.with_auth(authorization);
        }
        #[allow(deprecated, reason = "the other provider needs cmake to build")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = HttpsConnectorBuilder::new().with_provider_and_native_roots(provider)?;
        let connector = tls.https_only().enable_http1().wrap_connector(tunnel);
        let bearer = Some(format!("Bearer {token}").parse()?);
        let headers = vec![(USER_AGENT, HeaderValue::from_static("muster"))];
        Ok(OctocrabBuilder::new_empty()
            .with_service(Client::builder(TokioExecutor::new()).build::<_, OctoBody>(connector))
            .with_layer(&FollowRedirectLayer::new())
            .with_layer(&ExtraHeadersLayer::new(Arc::new(headers)))
            .with_layer(&BaseUriLayer::new(origin.clone()))
            .with_layer(&AuthHeaderLayer::new(bearer, origin.clone(), origin))
            .with_auth(AuthState::None)
            .build()?)
    }
}

/// An entry of `exempt` covers its subdomains, and may name a port.
fn is_direct(target: &Uri, exempt: &str) -> bool {
    let host = target.host().unwrap_or_default().to_lowercase();
    let names = [format!(".{host}"), format!(".{host}:{}", target.port_u16().unwrap_or(443))];
    let covers = |entry: &str| {
        let domain = format!(".{}", entry.trim_start_matches(['*', '.']).to_lowercase());
        entry == "*" || names.iter().any(|name| name.ends_with(&domain))
    };
    host == "localhost"
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        || exempt.split(',').map(str::trim).any(covers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_and_the_exempt_hosts_are_reached_directly() {
        let direct = |url: &str, exempt| is_direct(&url.parse().unwrap(), exempt);
        for exempt in ["*", "git.test", "x, .GIT.test", "*.git.test", "api.git.test:443"] {
            assert!(direct("https://api.git.test/v3", exempt), "{exempt}");
        }
        for exempt in ["", ",", "it.test", "git.test:8443", "other.git.test"] {
            assert!(!direct("https://api.git.test/v3", exempt), "{exempt}");
        }
        assert!(direct("http://127.0.0.1:8080", "") && direct("http://localhost", ""));
    }

    #[test]
    fn a_proxy_is_plain_http_with_or_without_its_scheme_and_a_login() {
        let plain =
            Proxy { address: "http://proxy.test:3128".parse().unwrap(), authorization: None };
        assert_eq!(Proxy::parse("proxy.test:3128").as_ref(), Some(&plain));
        let authorization = Some(HeaderValue::from_static("Basic bWU6cEBzcw=="));
        let with_login = Proxy::parse("http://me:p%40ss@proxy.test:3128/");
        assert_eq!(with_login, Some(Proxy { authorization, ..plain }));
        for url in ["socks5://proxy.test:1080", "https://proxy.test", "/path", "a b"] {
            assert_eq!(Proxy::parse(url), None, "{url}");
        }
    }
}
