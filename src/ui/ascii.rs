//! Plain ASCII, for terminals and fonts that have nothing else.

use ratatui::buffer::Buffer;

/// In a chart, `-` is a bound and nothing else, and a sparkline's lowest and tallest bars look like no other.
const STAND_INS: [(&str, char); 20] = [
    ("─╌–", '-'),
    ("┄", '~'),
    ("━", '='),
    ("│┃╵╹╻‖", '|'),
    ("╭╮╰╯┤┏┓┗┛┣┫┳┻╋┌┐└┘├┬┴┼╴╶╷✓", '+'),
    ("·…┈", '.'),
    ("●◆", '*'),
    ("○◌", 'o'),
    ("▲△", '!'),
    ("✕×", 'x'),
    ("↑", '^'),
    ("↓▼", 'v'),
    ("→▌▶▸›", '>'),
    ("←◀", '<'),
    ("▁", '_'),
    ("▂", ','),
    ("▃▄░╸╺", ':'),
    ("▅▆", '%'),
    ("▇█▀■", '#'),
    ("∞", '-'),
];

pub fn simplify(buffer: &mut Buffer) {
    for cell in buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
        cell.set_char(
            STAND_INS.iter().find(|(symbols, _)| symbols.contains(cell.symbol())).map_or('?', |(_, plain)| *plain),
        );
    }
}
