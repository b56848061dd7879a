#include "report/formats/output_format.h"
#include "report/options.h"
#include "report/views/view.h"

static const char usage[] =
	"Usage: flamerec report [FLAGS] [FILE...]\n"
	"\n"
	"Shows where the time went in recordings (default: flamerec.frec). Several are merged.\n"
	"A FILE may also be perf.data, perf script text or folded stacks, compressed or not.\n"
	"\n"
	"Examples:\n"
	"  flamerec report                          a one-screen summary\n"
	"  flamerec report -o flame.html            one offline page with everything\n"
	"  flamerec report -o flame.svg             a flame graph of running time\n"
	"  flamerec report --off-cpu -o waits.svg   a flame graph of waiting time\n"
	"  flamerec report --function malloc        who calls malloc, and what it calls\n"
	"  flamerec report --view sched             why threads waited, and for whom\n"
	"  flamerec report --view top -o top.json   every function, for a script\n"
	"  flamerec report --diff old.frec          what grew and shrank since old.frec\n"
	"  flamerec report --redact -o bug.frec     a copy for a bug report\n"
	"  flamerec report perf.data -o f.html      the page for what perf recorded\n";

static const char flags[] =
	"\n"
	"Rows:\n"
	"      --function NAME   the function, or a part of its name, for --view callers\n"
	"      --limit N         at most N rows in each list; 0 shows all\n"
	"\n"
	"Prometheus:\n"
	"      --metric-prefix TEXT\n"
	"                        default flamerec_; node_perf_ gives node_exporter's names\n"
	"      --follow          read a pipe or a growing file; replace -o at each interval\n"
	"\n"
	"Copy (frec):\n"
	"      --redact          remove host and user names, arguments and directories\n"
	"\n"
	"Flame graph (svg; html takes --title, --subtitle and --countname):\n"
	"      --title TEXT      the heading\n"
	"      --subtitle TEXT   the line under it\n"
	"      --width PIXELS    default 1200\n"
	"      --minwidth WIDTH  leave out narrower frames: in pixels, or a share such as 1%\n"
	"      --countname TEXT  what the weights count\n"
	"      --reverse         merge stacks from their innermost frames\n"
	"      --inverted        draw from the top down\n"
	"      --colors NAME     kind (by kind of frame, the default), hot or io\n"
	"\n";

static const char ending[] =
	"\n"
	"  -h, --help            show this help\n"
	"  -V, --version         show the version\n"
	"\n"
	"Exit status: 0 with a result, 1 for unreadable input or nothing to show, 2 for a wrong call,\n"
	"3 for a regression with --fail-above.\n";

void report_print_help(FILE *out)
{
	(void)fprintf(out, "%s\nViews (--view NAME):\n", usage);
	for (const struct view *const *view = views; *view; view++)
		(void)fprintf(out, "  %-21s %s\n", (*view)->name, (*view)->purpose);
	(void)fputs("\nFormats (--format NAME; without it, the ending of -o decides):\n", out);
	for (const struct output_format *const *format = output_formats; *format; format++)
		(void)fprintf(out, "  %-11s%-10s %s\n", (*format)->name, (*format)->ending,
			      (*format)->purpose);
	(void)fprintf(out, "%s%s%s", flags, profile_options_help, ending);
}
