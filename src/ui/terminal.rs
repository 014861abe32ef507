//! Takes over the terminal, and gives it back however the program ends.

use std::{
    io::{self, BufWriter, Stdout, Write},
    mem::ManuallyDrop,
    panic,
};

use chrono::Local;
use crossterm::{
    clipboard::CopyToClipboard,
    cursor::Show,
    event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture},
    execute, queue,
    terminal::{self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen},
};
use ratatui::backend::CrosstermBackend;

use super::Theme;
use crate::{
    app::{App, Drawn, Screen},
    model::Time,
};

/// Room for a whole frame, so that it reaches the terminal in one write.
const FRAME_BYTES: usize = 1 << 16;

pub struct Terminal {
    /// ratatui's own clean-up prints to stderr, which panics once the terminal has hung up.
    inner: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    theme: Theme,
}

impl Terminal {
    pub fn enter(theme: Theme) -> io::Result<Self> {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            // Whichever thread it was, the screen can no longer be trusted.
            std::process::exit(101);
        }));
        let inner = ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout())))?;
        let entered = Self { inner: ManuallyDrop::new(inner), theme };
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture, EnableBracketedPaste)?;
        Ok(entered)
    }
}

fn restore() {
    // After a hang-up there is no terminal to restore, and nobody to tell.
    let _ = execute!(
        io::stdout(),
        EndSynchronizedUpdate,
        DisableBracketedPaste,
        DisableMouseCapture,
        LeaveAlternateScreen,
        Show
    );
    let _ = terminal::disable_raw_mode();
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

impl Screen for Terminal {
    fn draw(&mut self, app: &App, now: Time) -> io::Result<Drawn> {
        let mut drawn = Drawn::default();
        queue!(self.inner.backend_mut(), BeginSynchronizedUpdate)?;
        self.inner.draw(|frame| {
            drawn = super::draw(frame.buffer_mut(), app, &self.theme, now.with_timezone(&Local).fixed_offset())
        })?;
        execute!(self.inner.backend_mut(), EndSynchronizedUpdate)?;
        Ok(drawn)
    }

    fn copy(&mut self, text: &str) -> io::Result<()> {
        queue!(self.inner.backend_mut(), CopyToClipboard::to_clipboard_from(text))?;
        self.inner.backend_mut().flush()
    }
}
