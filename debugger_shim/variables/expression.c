#include "debugger_shim/variables/expression.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* After a failure the parser is at the end of its text, and goes on making nodes that are not used.
 */
struct parser {
    struct arena *arena;
    const char *rest;
    const char *expected, *failed_at; /* of the first failure, or NULL */
};

static const struct expression *parse_operand(struct parser *parser);

static void expect(struct parser *parser, bool is_there, const char *expected)
{
    if (is_there || parser->expected)
        return;
    parser->expected = expected;
    parser->failed_at = parser->rest;
    parser->rest += strlen(parser->rest);
}

static const char *skip_blanks(struct parser *parser)
{
    return parser->rest += strspn(parser->rest, " ");
}

static bool is_next(struct parser *parser, const char *sign)
{
    return !strncmp(skip_blanks(parser), sign, strlen(sign));
}

static bool take(struct parser *parser, const char *sign)
{
    if (!is_next(parser, sign))
        return false;
    parser->rest += strlen(sign);
    return true;
}

/* A node for the text from `start` to where the parser is. */
static const struct expression *node(struct parser *parser, const char *start,
                                     struct expression contents)
{
    size_t length = parser->rest - start;
    while (length && start[length - 1] == ' ')
        length--;
    contents.text = arena_copy(parser->arena, start, length);
    return arena_copy(parser->arena, &contents, sizeof contents);
}

static size_t word_length(const char *text, const char *further_letters)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (text[length] && strchr(further_letters, text[length])))
        length++;
    return length;
}

static const char *take_name(struct parser *parser)
{
    const char *start = skip_blanks(parser);
    size_t length = isdigit((unsigned char)*start) ? 0 : word_length(start, "_$");
    parser->rest += length;
    expect(parser, length > 0, "a name");
    return arena_copy(parser->arena, start, length);
}

/* The length of "grid.c" before "::", or 0. Only a file's name may have dots and hyphens. */
static size_t qualifier_length(const char *text)
{
    size_t length = word_length(text, "_$.-");
    bool is_file = memchr(text, '.', length) || !memchr(text, '-', length);
    return is_file && !strncmp(text + length, "::", 2) ? length : 0;
}

static const struct expression *parse_name(struct parser *parser)
{
    const char *start = skip_blanks(parser);
    bool is_global = take(parser, "::");
    const char *first = parser->rest;
    for (size_t length; (length = qualifier_length(parser->rest));)
        parser->rest += length + 2;
    const char *qualifier = is_global ? "" : NULL;
    if (parser->rest > first)
        qualifier = arena_copy(parser->arena, first, parser->rest - first - 2);
    const char *name = take_name(parser);
    return node(parser, start,
                (struct expression){EXPRESSION_NAME, .name = name, .qualifier = qualifier});
}

/* A number, or an operand that is to give one. */
static const struct expression *parse_term(struct parser *parser)
{
    const char *start = skip_blanks(parser), *digits = start + (*start == '-');
    if (!isdigit((unsigned char)*digits))
        return parse_operand(parser);
    char *end;
    errno = 0;
    int64_t number = strtoll(start, &end, strncmp(digits, "0x", 2) ? 10 : 16);
    if (!errno)
        parser->rest = end;
    expect(parser, !errno, "a smaller number");
    return node(parser, start, (struct expression){EXPRESSION_NUMBER, .number = number});
}

static const struct expression *parse_sum(struct parser *parser)
{
    const char *start = skip_blanks(parser);
    const struct expression *sum = parse_term(parser);
    for (bool adds; (adds = take(parser, "+")) || take(parser, "-");) {
        const struct expression *term = parse_term(parser);
        sum = node(parser, start,
                   (struct expression){adds ? EXPRESSION_SUM : EXPRESSION_DIFFERENCE,
                                       .operand = sum, .first = term});
    }
    return sum;
}

/* Fortran's "i, 2:n, :)". Each subscript becomes a node. */
static const struct expression *parse_subscripts(struct parser *parser, const char *start,
                                                 const struct expression *array)
{
    for (unsigned sections = 0;;) {
        struct expression subscript = {EXPRESSION_ELEMENT, .operand = array, .dimension = sections};
        subscript.first = is_next(parser, ":") ? NULL : parse_sum(parser);
        if (take(parser, ":")) {
            subscript.kind = EXPRESSION_SECTION;
            subscript.last =
                is_next(parser, ",") || is_next(parser, ")") ? NULL : parse_sum(parser);
            sections++;
        }
        if (!take(parser, ",")) {
            expect(parser, take(parser, ")"), "\",\" or \")\"");
            return node(parser, start, subscript);
        }
        subscript.text = array->text;
        array = arena_copy(parser->arena, &subscript, sizeof subscript);
    }
}

static const struct expression *parse_suffixes(struct parser *parser, const char *start,
                                               const struct expression *operand)
{
    for (;;) {
        if (take(parser, ".") || take(parser, "->") || take(parser, "%")) {
            const char *name = take_name(parser);
            operand =
                node(parser, start,
                     (struct expression){EXPRESSION_MEMBER, .name = name, .operand = operand});
        } else if (take(parser, "[")) {
            const struct expression *index = parse_sum(parser);
            expect(parser, take(parser, "]"), "\"]\"");
            operand =
                node(parser, start,
                     (struct expression){EXPRESSION_ELEMENT, .operand = operand, .first = index});
        } else if (take(parser, "(")) {
            operand = parse_subscripts(parser, start, operand);
        } else {
            return operand;
        }
    }
}

static const struct expression *parse_operand(struct parser *parser)
{
    const char *start = skip_blanks(parser);
    if (take(parser, "*")) {
        const struct expression *pointer = parse_operand(parser);
        return node(parser, start, (struct expression){EXPRESSION_DEREFERENCE, .operand = pointer});
    }
    if (!take(parser, "("))
        return parse_suffixes(parser, start, parse_name(parser));
    const struct expression *inner = parse_operand(parser);
    expect(parser, take(parser, ")"), "\")\"");
    return parse_suffixes(parser, start, inner);
}

const struct expression *expression_parse(struct arena *arena, const char *text,
                                          struct error *error)
{
    if (strlen(text) > EXPRESSION_LENGTH_LIMIT) {
        fail(error, "\"%.40s...\" is longer than %d characters", text, EXPRESSION_LENGTH_LIMIT);
        return NULL;
    }
    struct parser parser = {arena, .rest = text};
    const char *start = skip_blanks(&parser);
    const struct expression *expression = parse_operand(&parser);
    if (take(&parser, "@")) {
        const struct expression *count = parse_sum(&parser);
        expression =
            node(&parser, start,
                 (struct expression){EXPRESSION_REPETITION, .operand = expression, .first = count});
    }
    expect(&parser, !*skip_blanks(&parser), "a member, an index or the end");
    if (!parser.expected)
        return expression;
    if (*parser.failed_at)
        fail(error, "in \"%s\", expected %s at \"%s\"", text, parser.expected, parser.failed_at);
    else
        fail(error, "in \"%s\", expected %s at the end", text, parser.expected);
    return NULL;
}

bool expression_check(const char *text, struct error *error)
{
    struct arena arena = {0};
    bool is_valid = expression_parse(&arena, text, error);
    arena_deinit(&arena);
    return is_valid;
}
