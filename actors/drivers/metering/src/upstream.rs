//! The one place that a session's proxy forwards to.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use muster_events::limits::{PROXY_CONNECT_WAIT, PROXY_SILENCE_MAX};
use muster_home::Environment;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use ureq::http::header::{ACCEPT_ENCODING, CONNECTION};
use ureq::http::{HeaderMap, HeaderValue, Request, Response};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body, SendBody};

use crate::route::Base;

/// They concern one connection, and not the message.
const HOP_HEADERS: &str = "connection expect host keep-alive proxy-authenticate \
    proxy-authorization proxy-connection te trailer transfer-encoding upgrade";
/// Where agents are told of further authorities to trust.
const AUTHORITY_VARIABLES: [&str; 4] =
    ["NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE", "SSL_CERT_DIR"];

pub struct Upstream {
    base: Base,
    authorities: Vec<PathBuf>,
    /// Reading the system's certificates would delay the agent's start.
    agent: OnceLock<Agent>,
}

impl Upstream {
    pub fn new(base: Base, env: &Environment) -> Self {
        let named = AUTHORITY_VARIABLES.iter().filter_map(|name| env.get(name));
        Self { base, authorities: named.map(PathBuf::from).collect(), agent: OnceLock::new() }
    }

    /// `path` is empty, or starts with `/` or `?`, so it cannot name another host.
    pub fn send(
        &self,
        head: &Request<()>,
        path: &str,
        body: Option<&mut dyn Read>,
    ) -> Result<Response<Body>, ureq::Error> {
        let url = format!("{}{path}", self.base.url(head.headers()));
        let mut request = Request::builder().method(head.method()).uri(url).body(())?;
        *request.headers_mut() = end_to_end(head.headers());
        // The counts in a compressed reply could not be read.
        request.headers_mut().insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let agent = self.agent.get_or_init(|| self.new_agent());
        match body {
            Some(body) => agent.run(request.map(|()| SendBody::from_reader(body))),
            None => agent.run(request),
        }
    }

    fn new_agent(&self) -> Agent {
        let load = |path: &Path| match path.is_dir() {
            true => load_certs_from_paths(None, Some(path)).certs,
            false => load_certs_from_paths(Some(path), None).certs,
        };
        let own = self.authorities.iter().flat_map(|path| load(path));
        let roots = load_native_certs().certs.into_iter().chain(own);
        let roots = roots.map(|root| Certificate::from_der(&root).to_owned());
        #[allow(deprecated, reason = "the other provider needs cmake to build")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .root_certs(RootCerts::Specific(Arc::new(roots.collect())));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            // A redirect goes back to the agent, whose business it is where its credentials go.
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent("")
            .accept("")
            .timeout_resolve(Some(PROXY_CONNECT_WAIT))
            .timeout_connect(Some(PROXY_CONNECT_WAIT))
            .timeout_per_read(Some(PROXY_SILENCE_MAX))
            .timeout_per_write(Some(PROXY_SILENCE_MAX));
        config.build().new_agent()
    }
}

/// The headers that a proxy passes on.
pub fn end_to_end(headers: &HeaderMap) -> HeaderMap {
    let listed = headers.get_all(CONNECTION).iter().filter_map(|names| names.to_str().ok());
    let mut kept = headers.clone();
    for name in HOP_HEADERS.split(' ').chain(listed.flat_map(|names| names.split(','))) {
        kept.remove(name.trim());
    }
    kept
}
