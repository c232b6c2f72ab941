//! Where spans go: chosen by the standard `OTEL_*` variables and then the config, reached by HTTP.
//!
//! An address or a header may hold a secret, so no error here repeats one.

use muster_events::Problem;
use muster_events::limits::TRACE_EXPORT_WAIT;
use muster_home::{Environment, TelemetryConfig};
use percent_encoding::percent_decode_str;
use ureq::Agent;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri};

/// Where the OpenTelemetry specification expects a collector.
const STANDARD_ENDPOINT: &str = "http://localhost:4318";
/// The answers after which OTLP allows the same request again.
const PASSING_STATUSES: [u16; 4] = [429, 502, 503, 504];

pub struct Collector {
    pub service: String,
    url: Uri,
    headers: HeaderMap,
    agent: Agent,
}

pub enum Failure {
    /// The same request may work later.
    Away(String),
    Refused(StatusCode),
}

impl Collector {
    /// `None` unless tracing is asked for.
    pub fn choose(config: &TelemetryConfig, env: &Environment) -> Result<Option<Self>, Problem> {
        let variable = |name: &str| env.get(name).map(str::trim).filter(|value| !value.is_empty());
        let otlp = |name: &str| {
            variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
                .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
        };
        let is_chosen = variable("OTEL_TRACES_EXPORTER")
            .map(|list| list.split(',').any(|name| name.trim().eq_ignore_ascii_case("otlp")));
        let is_disabled =
            variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        if is_disabled || is_chosen == Some(false) {
            return Ok(None);
        }

        let base = otlp("ENDPOINT").or(config.endpoint.as_deref());
        let Some(base) = base.or(is_chosen.map(|_| STANDARD_ENDPOINT)) else { return Ok(None) };
        let url = match variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
            Some(whole) => address(whole)?,
            None => address(&format!("{}/v1/traces", base.trim_end_matches('/')))?,
        };
        if otlp("PROTOCOL").is_some_and(|protocol| protocol != "http/protobuf") {
            return Err(Problem::new("muster speaks OTLP only as http/protobuf")
                .hint("Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf, and use that port."));
        }

        let headers = match otlp("HEADERS") {
            Some(list) => list.split(',').filter(|it| !it.trim().is_empty()).map(listed).collect(),
            // The config's headers are for the config's collector, and for no other.
            None if otlp("ENDPOINT").is_some() => Ok(HeaderMap::new()),
            None => config.headers.iter().map(|(name, it)| header(name, it.as_bytes())).collect(),
        }?;
        let service = variable("OTEL_SERVICE_NAME").or(config.service_name.as_deref());
        let agent = Agent::config_builder()
            .timeout_global(Some(TRACE_EXPORT_WAIT))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .user_agent(concat!("muster/", env!("CARGO_PKG_VERSION")))
            .build()
            .new_agent();
        Ok(Some(Self { service: service.unwrap_or("muster").to_owned(), url, headers, agent }))
    }

    /// Blocks until there is an answer, or the wait is over.
    pub fn post(&self, body: &[u8]) -> Result<(), Failure> {
        let mut request = self.agent.post(&self.url).content_type("application/x-protobuf");
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        match request.send(body).map_err(|error| Failure::Away(error.to_string()))?.status() {
            status if status.is_success() => Ok(()),
            status if PASSING_STATUSES.contains(&status.as_u16()) => {
                Err(Failure::Away(status.to_string()))
            }
            status => Err(Failure::Refused(status)),
        }
    }
}

fn address(url: &str) -> Result<Uri, Problem> {
    let is_usable = |url: &Uri| url.scheme_str() == Some("http") && url.host().is_some();
    url.parse().ok().filter(is_usable).ok_or_else(|| {
        Problem::new("The collector's endpoint is not an http:// address")
            .hint(TelemetryConfig::ENDPOINT_HINT)
    })
}

/// One `name=value` of a variable's list, where the value is percent-encoded.
fn listed(pair: &str) -> Result<(HeaderName, HeaderValue), Problem> {
    let (name, value) = pair.split_once('=').ok_or_else(bad_header)?;
    header(name.trim(), &percent_decode_str(value.trim()).collect::<Vec<_>>())
}

fn header(name: &str, value: &[u8]) -> Result<(HeaderName, HeaderValue), Problem> {
    name.parse().ok().zip(HeaderValue::from_bytes(value).ok()).ok_or_else(bad_header)
}

fn bad_header() -> Problem {
    Problem::new("A header for the collector is not valid in HTTP")
        .hint("Check `telemetry.headers`, or OTEL_EXPORTER_OTLP_HEADERS=name=value,name=value.")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing is sent. `~` stands for `OTEL_EXPORTER_OTLP_`.
    fn chosen(config: &TelemetryConfig, variables: &str) -> String {
        let variables = variables.replace('~', "OTEL_EXPORTER_OTLP_");
        let env = variables.split_whitespace().filter_map(|pair| pair.split_once('=')).collect();
        match Collector::choose(config, &env) {
            Ok(Some(it)) => format!("{} {} {:?}", it.service, it.url, it.headers),
            Ok(None) => "off".to_owned(),
            Err(problem) => problem.message,
        }
    }

    #[test]
    fn the_standard_variables_choose_a_collector_or_none() {
        let not_http = "The collector's endpoint is not an http:// address";
        for (variables, expected) in [
            ("", "off"),
            ("OTEL_SERVICE_NAME=box ~ENDPOINT= ~PROTOCOL=grpc", "off"),
            ("~ENDPOINT=http://a:1 OTEL_SDK_DISABLED=TRUE", "off"),
            ("~ENDPOINT=http://a:1 OTEL_TRACES_EXPORTER=none", "off"),
            ("OTEL_TRACES_EXPORTER=console,otlp", "muster http://localhost:4318/v1/traces {}"),
            ("~ENDPOINT=http://a:1/x/ OTEL_SERVICE_NAME=box", "box http://a:1/x/v1/traces {}"),
            ("~ENDPOINT=http://a:1 ~TRACES_ENDPOINT=http://b/in", "muster http://b/in {}"),
            (
                "~ENDPOINT=http://a ~HEADERS=no=1 ~TRACES_HEADERS=Key=a%20b=,",
                r#"muster http://a/v1/traces {"key": "a b="}"#,
            ),
            ("~ENDPOINT=https://a", not_http),
            ("~ENDPOINT=a:4318", not_http),
            ("~ENDPOINT=http://a ~PROTOCOL=grpc", "muster speaks OTLP only as http/protobuf"),
            (
                "~ENDPOINT=http://a ~HEADERS=a=%0A",
                "A header for the collector is not valid in HTTP",
            ),
        ] {
            assert_eq!(chosen(&TelemetryConfig::default(), variables), expected, "{variables}");
        }
    }

    #[test]
    fn variables_outrank_the_config_and_never_get_its_headers() {
        let config = TelemetryConfig {
            endpoint: Some("http://own".to_owned()),
            headers: [("key".to_owned(), "50%20".to_owned())].into(),
            service_name: Some("desk".to_owned()),
        };
        assert_eq!(chosen(&config, ""), r#"desk http://own/v1/traces {"key": "50%20"}"#);
        assert_eq!(chosen(&config, "~ENDPOINT=http://other"), "desk http://other/v1/traces {}");
        assert_eq!(chosen(&config, "OTEL_SDK_DISABLED=true"), "off");
    }
}
