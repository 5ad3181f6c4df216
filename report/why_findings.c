#include "report/why_findings.h"

#include "diagnosis/text_builder.h"

const char *why_finding_label(const struct diagnosis *diagnosis, size_t index)
{
    const struct finding *finding = &diagnosis->findings.items[index];
    if (finding->role == FINDING_ASSUMPTION)
        return "Assumes";
    if (finding->role != FINDING_CAUSE)
        return finding->role == FINDING_GAP ? "Not proved" : "Note";
    if (finding->rivals)
        return "Cause unclear";
    if (finding->is_rival)
        return index && finding[-1].is_rival ? "Or" : "Either";
    if (index)
        return finding->support >= SUPPORT_SHOWN ? "Also" : "Less likely";
    bool is_stuck = diagnosis->deadlocked.count || diagnosis->probable.count;
    return finding->support >= (is_stuck ? SUPPORT_LIKELY : SUPPORT_CERTAIN) ? "Likely cause"
                                                                             : "Possible cause";
}

const char *why_advice_label(const struct finding *finding)
{
    return finding->role != FINDING_CAUSE ? "Try" : finding->rivals ? "To tell them apart" : "Fix";
}

static void say_sentences(struct words *words, const char *label, const text_vector *sentences)
{
    say_text(words, sentences->count ? label : "");
    FOR_EACH_ITEM (sentence, *sentences) {
        say_text(words, " ");
        say_text(words, *sentence);
    }
}

char *why_evidence_words(const struct finding *finding)
{
    struct words words = {0};
    say_sentences(&words, " For:", &finding->pros);
    say_sentences(&words, " Against:", &finding->cons);
    return words_take(&words);
}

static void write_sentences(struct json_writer *writer, const char *key,
                            const text_vector *sentences)
{
    json_begin_array(writer, key);
    FOR_EACH_ITEM (sentence, *sentences)
        json_write_text(writer, NULL, *sentence);
    json_end_array(writer);
}

void why_write_evidence(struct json_writer *writer, const struct diagnosis *diagnosis, size_t index)
{
    static const char *const supports[] = {[SUPPORT_WEAK] = "weak",
                                           [SUPPORT_FITS] = "fits",
                                           [SUPPORT_LIKELY] = "likely",
                                           [SUPPORT_SHOWN] = "shown",
                                           [SUPPORT_CERTAIN] = "certain"};
    const struct finding *finding = &diagnosis->findings.items[index];
    if (finding->role != FINDING_CAUSE)
        return;
    json_write_text(writer, "support", supports[finding->support]);
    write_sentences(writer, "for", &finding->pros);
    write_sentences(writer, "against", &finding->cons);
    if (!finding->rivals)
        return;
    json_begin_array(writer, "candidates");
    for (size_t i = 1; i <= finding->rivals; i++)
        json_write_text(writer, NULL, finding[i].kind);
    json_end_array(writer);
}
