#include "pack/pack.h"
#include "report/analysis/annotate/excerpts.h"
#include "report/formats/output_format.h"

static int write_frec(struct report *report, FILE *out, struct error *error)
{
	if (report->to_terminal)
		return error_set(error, EINVAL,
				 "a recording is not for a terminal; add -o copy.frec");
	CLEANUP(excerpts_deinit)
	struct excerpts excerpts = {.files = {&report->profile, .to_embed = true}};
	const struct pack_options options = {
		.redact = report->options->redact,
		.with_wakers = report->options->shared.query.weight == WEIGHT_WAKERS,
		.source = &excerpts.texts,
	};
	if (report->options->embed_source) {
		TRY(excerpts_add_all(&excerpts, options.with_wakers));
		TRY(excerpts_describe(&excerpts, &report->embedded, &report->warnings));
	}
	return profile_pack(&report->profile, &options, out, error);
}

const struct output_format output_format_frec = {
	.name = "frec",
	.ending = ".frec",
	.purpose = "a merged and filtered recording that needs no other file",
	.copies_inputs = true,
	.needs_timeline = true,
	.ignores = IGNORES_UNIT,
	.write = write_frec,
};
