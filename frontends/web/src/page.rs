//! The page's files, which are part of the binary.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! files {
    ($($name:literal)*) => { &[$((concat!("/", $name), include_str!(concat!("../page/", $name)))),*] };
}

const INDEX: &str = include_str!("../page/index.html");
const FILES: &[(&str, &str)] = files!(
    "api.js" "commands.js" "conversations.js" "cost.js" "dom.js" "fetched.js" "fleet.js" "icon.svg"
    "main.js" "prompts.js" "route.js" "screen.js" "session.js" "shortcuts.js" "status.js" "store.js"
    "timeline.js" "words.js" "base.css" "fleet.css" "history.css" "phone.css" "terminal.css"
);

pub fn router() -> Router {
    FILES.iter().chain(&[("/", INDEX)]).fold(Router::new(), |router, &(path, content)| {
        let kind = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(async move || ([(CONTENT_TYPE, kind)], content)))
    })
}
