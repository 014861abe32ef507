//! Takes over the terminal, and gives it back however the program ends.

use std::{
    io::{self, BufWriter, Stdout, Write},
    mem::ManuallyDrop,
    panic,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use chrono::Local;
use crossterm::{
    clipboard::CopyToClipboard,
    cursor::Show,
    event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event},
    execute, queue,
    style::Print,
    terminal::{self, BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen},
};
use ratatui::backend::CrosstermBackend;

use super::{
    Themes, ascii,
    background::{self, Background},
};
use crate::{
    app::{App, Screen, frame::FrameInfo},
    keyboard::RECEIPT_REQUEST,
    model::Time,
};

/// Room for a whole frame, so that it reaches the terminal in one write.
const FRAME_BYTES: usize = 1 << 16;

/// How long a terminal at the far end of a connection may take to answer a question.
const ANSWER_WITHIN: Duration = Duration::from_millis(200);

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    /// ratatui's own clean-up prints to stderr, which panics once the terminal has hung up.
    inner: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    themes: Themes,
    background: Background,
    /// When the terminal was sent its first questions.
    asked: Instant,
    ascii: bool,
}

impl Terminal {
    pub fn enter(themes: Themes, ascii: bool) -> io::Result<Self> {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            // Whichever thread it was, the screen can no longer be trusted.
            std::process::exit(101);
        }));
        let inner = ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout())))?;
        let mut entered = Self {
            inner: ManuallyDrop::new(inner),
            themes,
            background: Background::guessed(),
            asked: Instant::now(),
            ascii,
        };
        take_over()?;
        if entered.themes.light.is_some() {
            execute!(entered.inner.backend_mut(), Print(background::QUESTION))?;
        }
        // The answer shows that this terminal sends receipts, before a review has to rely on one.
        entered.request_receipt()?;
        entered.inner.backend_mut().flush()?;
        Ok(entered)
    }
}

fn take_over() -> io::Result<()> {
    TAKEN.store(true, Relaxed);
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture, EnableBracketedPaste)
}

fn restore() {
    // Leaving the alternate screen twice would put the cursor back over what was printed meanwhile.
    if !TAKEN.swap(false, Relaxed) {
        return;
    }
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
        // After a quick failure, the answer would otherwise be typed into the shell.
        if let Some(wait) = ANSWER_WITHIN.checked_sub(self.asked.elapsed()) {
            thread::sleep(wait);
            #[cfg(unix)]
            let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
        }
        restore();
    }
}

impl Screen for Terminal {
    fn intercept(&mut self, event: &Event) -> bool {
        self.themes.light.is_some() && self.background.intercept(event)
    }

    fn draw(&mut self, app: &App, now: Time) -> io::Result<FrameInfo> {
        let theme = match &self.themes.light {
            Some(light) if self.background.is_light => light,
            _ => &self.themes.dark,
        };
        let mut info = FrameInfo::default();
        queue!(self.inner.backend_mut(), BeginSynchronizedUpdate)?;
        self.inner.draw(|frame| {
            info = super::draw(frame.buffer_mut(), app, theme, now.with_timezone(&Local).fixed_offset());
            if self.ascii {
                ascii::simplify(frame.buffer_mut());
            }
        })?;
        execute!(self.inner.backend_mut(), EndSynchronizedUpdate)?;
        Ok(info)
    }

    fn request_receipt(&mut self) -> io::Result<()> {
        queue!(self.inner.backend_mut(), Print(RECEIPT_REQUEST))
    }

    fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.inner.backend_mut(), CopyToClipboard::to_clipboard_from(text))
    }

    fn bell(&mut self) -> io::Result<()> {
        self.inner.backend_mut().write_all(b"\x07").and_then(|()| self.inner.backend_mut().flush())
    }

    fn leave(&mut self) {
        restore();
    }

    fn suspend(&mut self) {
        restore();
        // The whole group, as the terminal itself would: the shell may be waiting on a wrapper such as kubectl.
        #[cfg(unix)]
        let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
    }

    fn resume(&mut self) -> io::Result<()> {
        take_over()?;
        // This forgets the last frame, so that the next is drawn whole.
        let area = self.inner.size()?.into();
        self.inner.resize(area)
    }
}
