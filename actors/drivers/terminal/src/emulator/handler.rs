//! Passes each parsed sequence to alacritty, apart from those that it lacks or gets wrong.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::vte::ansi::{
    self, Attr, CharsetIndex, ClearMode, CursorShape, CursorStyle, Handler, Hyperlink,
    KeyboardModes, KeyboardModesApplyBehavior, LineClearMode, Mode, ModifyOtherKeys,
    NamedPrivateMode, PrivateMode, StandardCharset, TabulationClearMode,
};
use muster_events::limits::EVIDENCE_CHARS_MAX;
use muster_events::one_line;

use super::grid::Grid;
use crate::screen::Rgb;

/// Pushing more forgets the oldest.
const KITTY_STACK_MAX: usize = 16;
/// A longer link is shown as plain text.
const LINK_BYTES_MAX: usize = 4096;
const SYNCHRONIZED: u16 = NamedPrivateMode::SyncUpdate as u16;
const SAVED_CURSOR: u16 = 1048;
/// Older ways to ask for the alternate screen.
const OLD_ALTERNATES: [u16; 2] = [47, 1047];

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) $(then $after:ident)?;)*) => {$(
        fn $name(&mut self, $($argument: $type),*) {
            self.term.$name($($argument),*);
            $(self.$after();)?
        }
    )*};
}

impl Handler for Grid {
    forward! {
        linefeed() then keep_scrolled_rows;
        newline() then keep_scrolled_rows;
        scroll_up(lines: usize) then keep_scrolled_rows;
        delete_lines(count: usize) then drop_scrolled_rows;
        set_cursor_style(style: Option<CursorStyle>);
        set_cursor_shape(shape: CursorShape);
        goto(line: i32, column: usize);
        goto_line(line: i32);
        goto_col(column: usize);
        insert_blank(count: usize);
        move_up(lines: usize);
        move_down(lines: usize);
        move_forward(columns: usize);
        move_backward(columns: usize);
        move_down_and_cr(lines: usize);
        move_up_and_cr(lines: usize);
        move_backward_tabs(count: u16);
        move_forward_tabs(count: u16);
        device_status(query: usize);
        backspace();
        carriage_return();
        set_horizontal_tabstop();
        scroll_down(lines: usize);
        insert_blank_lines(count: usize);
        erase_chars(count: usize);
        save_cursor_position();
        restore_cursor_position();
        clear_line(mode: LineClearMode);
        clear_tabs(mode: TabulationClearMode);
        reverse_index();
        terminal_attribute(attribute: Attr);
        set_mode(mode: Mode);
        unset_mode(mode: Mode);
        report_mode(mode: Mode);
        set_scrolling_region(top: usize, bottom: Option<usize>);
        set_keypad_application_mode();
        unset_keypad_application_mode();
        set_active_charset(index: CharsetIndex);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        set_color(index: usize, color: ansi::Rgb);
        reset_color(index: usize);
        clipboard_store(clipboard: u8, base64: &[u8]);
        decaln();
        push_title();
        pop_title();
        text_area_size_chars();
    }

    #[inline]
    fn input(&mut self, c: char) {
        self.print(c);
    }

    /// At the right edge a tab does nothing, where alacritty would wrap.
    fn put_tab(&mut self, count: u16) {
        if !self.term.grid().cursor.input_needs_wrap {
            self.term.put_tab(count);
        }
    }

    fn bell(&mut self) {
        self.asides.bell = true;
    }

    fn set_title(&mut self, title: Option<String>) {
        self.term.set_title(title.map(|title| one_line(&title, EVIDENCE_CHARS_MAX)));
    }

    fn set_hyperlink(&mut self, link: Option<Hyperlink>) {
        let uri = link.map(|link| link.uri).filter(|uri| uri.len() <= LINK_BYTES_MAX);
        self.term.set_hyperlink(uri.map(|uri| Hyperlink { id: Some(String::new()), uri }));
    }

    /// Given too many, alacritty also erases to the left of the cursor.
    fn delete_chars(&mut self, count: usize) {
        let to_the_edge = self.term.columns() - self.term.grid().cursor.point.column.0;
        self.term.delete_chars(count.min(to_the_edge));
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        match mode {
            ClearMode::Saved if !self.is_alternate() => self.history.clear(),
            // alacritty misses the top row when the cursor is on the second.
            ClearMode::Above if self.term.grid().cursor.point.line == 1 => {
                self.term.grid_mut().reset_region(..Line(1));
            }
            _ => {}
        }
        self.term.clear_screen(mode);
        self.keep_scrolled_rows();
    }

    fn reset_state(&mut self) {
        self.term.reset_state();
        (self.is_mid_frame, self.modify_other_keys, self.kitty_keys) = Default::default();
    }

    /// A VT220 with colour and a clipboard.
    fn identify_terminal(&mut self, intermediate: Option<char>) {
        match intermediate {
            None => self.reply("\x1b[?62;22;52c"),
            Some('>') => self.reply("\x1b[>1;10;0c"),
            Some(_) => {}
        }
    }

    fn dynamic_color_sequence(&mut self, prefix: String, index: usize, terminator: &str) {
        let Rgb(red, green, blue) = self.color(index);
        let [red, green, blue] = [red, green, blue].map(|channel| u16::from(channel) * 0x101);
        self.reply(&format!("\x1b]{prefix};rgb:{red:04x}/{green:04x}/{blue:04x}{terminator}"));
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        match mode.raw() {
            SYNCHRONIZED => self.is_mid_frame = true,
            SAVED_CURSOR => self.term.save_cursor_position(),
            _ => self.term.set_private_mode(modern(mode)),
        }
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        match mode.raw() {
            SYNCHRONIZED => self.is_mid_frame = false,
            SAVED_CURSOR => self.term.restore_cursor_position(),
            _ => self.term.unset_private_mode(modern(mode)),
        }
    }

    fn report_private_mode(&mut self, mode: PrivateMode) {
        match mode.raw() {
            SYNCHRONIZED if self.is_mid_frame => self.reply("\x1b[?2026;1$y"),
            _ => self.term.report_private_mode(mode),
        }
    }

    fn report_keyboard_mode(&mut self) {
        self.reply(&format!("\x1b[?{}u", self.modes().kitty_keys));
    }

    /// alacritty's own stack panics when it is full.
    fn push_keyboard_mode(&mut self, mode: KeyboardModes) {
        let stack = self.kitty_stack();
        stack.push(mode.bits());
        stack.drain(..stack.len().saturating_sub(KITTY_STACK_MAX));
    }

    fn pop_keyboard_modes(&mut self, count: u16) {
        let stack = self.kitty_stack();
        stack.truncate(stack.len().saturating_sub(count.into()));
    }

    fn set_keyboard_mode(&mut self, mode: KeyboardModes, behavior: KeyboardModesApplyBehavior) {
        let stack = self.kitty_stack();
        let old = stack.pop().unwrap_or(0);
        stack.push(match behavior {
            KeyboardModesApplyBehavior::Replace => mode.bits(),
            KeyboardModesApplyBehavior::Union => old | mode.bits(),
            KeyboardModesApplyBehavior::Difference => old & !mode.bits(),
        });
    }

    fn set_modify_other_keys(&mut self, mode: ModifyOtherKeys) {
        self.modify_other_keys = match mode {
            ModifyOtherKeys::Reset => 0,
            ModifyOtherKeys::EnableExceptWellDefined => 1,
            ModifyOtherKeys::EnableAll => 2,
        };
    }

    fn report_modify_other_keys(&mut self) {
        self.reply(&format!("\x1b[>4;{}m", self.modify_other_keys));
    }
}

impl Grid {
    /// Lines that a program deletes from the top have not scrolled away.
    fn drop_scrolled_rows(&mut self) {
        self.term.grid_mut().clear_history();
    }

    fn kitty_stack(&mut self) -> &mut Vec<u8> {
        let screen = usize::from(self.is_alternate());
        &mut self.kitty_keys[screen]
    }
}

fn modern(mode: PrivateMode) -> PrivateMode {
    let alternate = NamedPrivateMode::SwapScreenAndSetRestoreCursor.into();
    if OLD_ALTERNATES.contains(&mode.raw()) { alternate } else { mode }
}
