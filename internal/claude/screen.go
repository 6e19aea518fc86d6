package claude

// ScreenReset switches off what claude's terminal UI switches on.
const ScreenReset = "\x1b[<u\x1b[>4m" + // the kitty keyboard and modifyOtherKeys
	"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l" + // the mouse
	"\x1b[?1004l\x1b[?2004l\x1b[?2031l" + // focus, paste and theme reports
	"\x1b[?2026l\x1b[?7h" + // what is on only while it draws: held output, and no line wrap
	"\x1b7\x1b[?1049l" + // the alternate screen; the cursor is saved first, in case that is not on
	"\x1b[0m\x1b[?25h"
