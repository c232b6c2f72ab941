//! Markdown as styled lines of a given width. A link shows where it leads.

use muster_events::printable;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

use super::{text, theme};

const CODE: Style = theme::PLAIN.fg(Color::Magenta);

pub fn markdown(source: &str, columns: u16) -> Vec<Line<'static>> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut page = Page { columns: usize::from(columns).max(1), ..Page::default() };
    Parser::new_ext(source, options).for_each(|event| page.take(event));
    page.end_line();
    page.lines
}

#[derive(Default)]
struct Page {
    columns: usize,
    lines: Vec<Line<'static>>,
    line: Line<'static>,
    /// What each enclosing quote or item puts before its next line, and before the ones after.
    margins: Vec<(String, String)>,
    styles: Vec<Style>,
    /// The next number of each enclosing list that has numbers.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    last_words: String,
    wants_gap: bool,
    in_comment: bool,
}

impl Page {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(words) => self.write(&words, theme::PLAIN),
            Event::Code(code) => self.write(&code, CODE),
            Event::Html(html) | Event::InlineHtml(html) => {
                self.in_comment |= html.trim_start().starts_with("<!--");
                if !self.in_comment {
                    self.write(&html, theme::MUTED);
                }
                self.in_comment &= !html.contains("-->");
            }
            // GitHub keeps the line breaks of a comment.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::TaskListMarker(done) => {
                self.write(if done { "[x] " } else { "[ ] " }, theme::MUTED)
            }
            Event::Rule => {
                self.write("───", theme::MUTED);
                self.end_block();
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        let with = |modifier| theme::PLAIN.add_modifier(modifier);
        let style = match &tag {
            Tag::Heading { .. } => theme::STRONG.add_modifier(Modifier::UNDERLINED),
            Tag::Strong | Tag::TableHead => theme::STRONG,
            Tag::Emphasis => with(Modifier::ITALIC),
            Tag::Strikethrough => with(Modifier::CROSSED_OUT),
            Tag::Link { .. } => with(Modifier::UNDERLINED),
            Tag::CodeBlock(_) => CODE,
            _ => theme::PLAIN,
        };
        self.styles.push(self.style().patch(style));
        let margin = match tag {
            Tag::BlockQuote(_) => ("▎ ".to_owned(), "▎ ".to_owned()),
            Tag::CodeBlock(_) => ("  ".to_owned(), "  ".to_owned()),
            Tag::Item => {
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let number = number.map(|next| std::mem::replace(next, next.saturating_add(1)));
                let marker = number.map_or("• ".to_owned(), |number| format!("{number}. "));
                let blank = " ".repeat(text::width(&marker));
                (marker, blank)
            }
            Tag::List(first) => return self.lists.push(first),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                return self.links.push(dest_url.to_string());
            }
            Tag::TableCell if !self.line.spans.is_empty() => {
                return self.write(" │ ", theme::MUTED);
            }
            _ => return,
        };
        self.end_line();
        self.margins.push(margin);
    }

    fn end(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Link | TagEnd::Image => {
                if let Some(url) = self.links.pop().filter(|url| *url != self.last_words) {
                    self.write(&format!(" ({url})"), theme::MUTED);
                }
            }
            TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock => {
                self.end_block();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.wants_gap |= self.lists.is_empty();
            }
            TagEnd::TableHead | TagEnd::TableRow => self.end_line(),
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Table | TagEnd::HtmlBlock => {
                self.end_block()
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn write(&mut self, words: &str, style: Style) {
        let style = self.style().patch(style);
        self.last_words = words.to_owned();
        for line in printable(words).replace('\t', "    ").split_inclusive('\n') {
            self.begin_line();
            for word in line.trim_end_matches('\n').split_inclusive(' ') {
                // One too long for any line is broken wherever the line ends.
                let is_long = text::width(word) > self.columns / 2;
                let parts = if is_long { word.graphemes(true).collect() } else { vec![word] };
                parts.into_iter().for_each(|part| self.place(part, style));
            }
            if line.ends_with('\n') {
                self.end_line();
            }
        }
    }

    fn place(&mut self, word: &str, style: Style) {
        if self.line.width() + text::width(word.trim_end()) > self.columns {
            self.end_line();
            self.begin_line();
        }
        let is_same = self.line.spans.len() > 1;
        match self.line.spans.last_mut().filter(|last| is_same && last.style == style) {
            Some(last) => last.content.to_mut().push_str(word),
            None => self.line.push_span(Span::styled(word.to_owned(), style)),
        }
    }

    fn begin_line(&mut self) {
        if !self.line.spans.is_empty() {
            return;
        }
        if std::mem::take(&mut self.wants_gap) && !self.lines.is_empty() {
            self.lines.push(Line::default());
        }
        // However deep the nesting, half of the line is left for words.
        let mut margin = String::new();
        for (next, later) in self.margins.iter_mut().take(self.columns / 4) {
            margin += &std::mem::replace(next, later.clone());
        }
        self.line.push_span(Span::styled(
            text::end_of(&margin, self.columns / 2).to_owned(),
            theme::MUTED,
        ));
    }

    fn end_line(&mut self) {
        if let Some(last) = self.line.spans.last_mut() {
            last.content = last.content.trim_end().to_owned().into();
            self.lines.push(std::mem::take(&mut self.line));
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.wants_gap = true;
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn each_kind_of_block_is_laid_out() {
        let source = "# Plan\n<!-- hidden\ntoo -->\n\nSee [the **docs**](https://a.test/x) and <https://b.test>, \
            then `run` it &#27;[2J.\n\n1. first of two long items here\n   - [x] inner\n2. second\n\n> said\n> twice\n\n\
            ```rust\nfn a() {\n\n\tb()\n}\n```\n\n|a|b|\n|-|-|\n|1|2|\n";
        let lines: Vec<_> = markdown(source, 24).iter().map(Line::to_string).collect();
        expect![[r#"
            Plan

            See the docs (https://a.
            test/x) and https://b.te
            st, then run it [2J.

            1. first of two long
               items here
               • [x] inner
            2. second

            ▎ said
            ▎ twice

              fn a() {

                  b()
              }

            a │ b
            1 │ 2"#]]
        .assert_eq(&lines.join("\n"));
    }

    #[test]
    fn no_line_is_wider_than_its_room() {
        for source in
            [">".repeat(5000) + " deep", "- ".repeat(300) + "x", "漢".repeat(99), "a".repeat(500)]
        {
            for columns in [4, 9, 80] {
                let lines = markdown(&source, columns);
                assert!(
                    !lines.is_empty() && lines.iter().all(|it| it.width() <= usize::from(columns))
                );
            }
        }
    }
}
