// SPDX-License-Identifier: GPL-2.0
/* Compiles a value spec to the program that fetches its values in one function. */
#include "values/compile.h"

#include "base/alloc.h"
#include "values/track.h"

struct job {
	struct compiler *compiler;
	struct parsed_spec *spec;
	const struct subject *subject;
	struct scope scope;
	bool beneath;
	bool retry;
};

static bool is_for(const struct job *job, const struct value_request *request)
{
	const struct subject *subject = job->subject;
	const char *target = request->expression.target;

	if (job->beneath && request->use != USE_SPAN_KEY &&
	    (!target || request->use > USE_AT_RETURN))
		return false;
	return !target || (!(subject->variant & VARIANT_NAMELESS) &&
			   target_covers(target, subject->module, subject->name));
}

/* Of all the functions where it fails, the one that it got furthest in is likeliest to be meant. */
static void note_outcome(struct job *job, struct value_request *request, int status)
{
	struct compiler *compiler = job->compiler;
	struct problem last = request->problem;

	request->tried++;
	if (!status) {
		request->applied++;
		compiler->named = true;
	} else if (!request->failed_in || compiler->problem.at > last.at) {
		request->problem = compiler->problem;
		compiler->problem = last;
		free(request->failed_in);
		request->failed_in = xasprintf("%s%s%s", job->subject->module,
					       *job->subject->module ? ":" : "",
					       job->subject->name);
	}
}

static const char *unique_name(const struct job *job, const struct expression *expression)
{
	const struct value_layout *layout = &job->compiler->layout;

	for (size_t i = 0; i < layout->fields[job->scope.at_return].count; i++) {
		const struct field *field = &layout->fields[job->scope.at_return].items[i];

		if (!(field->traits & FIELD_RETRY) && !strcmp(field->name, expression->name))
			return expression->full_name;
	}
	return expression->name;
}

/* Returns whether it was added. */
static bool add_request(struct job *job, struct value_request *request, uint8_t flags)
{
	const struct expression *expression = &request->expression;
	struct wanted wanted = {
		.name = unique_name(job, expression),
		.expression = expression,
		.flags = flags,
		.retry = job->retry && request->use != USE_KEY,
		.exact = request->use == USE_KEY,
	};
	struct operand operand;
	int status = evaluate(&job->scope, expression->root, &operand) ?:
			     field_add(&job->scope, &job->compiler->layout, &operand, &wanted);

	note_outcome(job, request, status);
	return !status;
}

static bool is_just(const struct job *job, const struct value_request *request, enum value_use use,
		    const char *name)
{
	return request->use == use && !strcmp(request->expression.name, name) &&
	       is_for(job, request);
}

/* An expression that only names a parameter or the result takes its place, to give it a format. */
static struct value_request *stand_in(const struct job *job, enum value_use use, const char *name)
{
	for (size_t i = 0; i < job->spec->requests.count; i++)
		if (is_just(job, &job->spec->requests.items[i], use, name))
			return &job->spec->requests.items[i];
	return NULL;
}

static void add_parameter(struct job *job, const struct parameter *parameter, uint8_t flags)
{
	struct value_request *request =
		stand_in(job, flags ? USE_AT_RETURN : USE_AT_ENTRY, parameter->name);
	struct wanted wanted = {
		.name = parameter->name,
		.flags = flags,
		.retry = job->retry,
		.named = job->spec->args,
		.brief = job->beneath,
	};
	struct operand operand;

	if (request) {
		request->done = true;
		if (add_request(job, request, flags))
			return;
	}
	if (type_class(parameter->type) == TYPE_VOID)
		return;
	operand = operand_of(&job->scope, parameter);
	field_add(&job->scope, &job->compiler->layout, &operand, &wanted);
}

static bool is_at_return(const struct value_request *request)
{
	return request->use == USE_AT_RETURN ||
	       (request->use != USE_AT_ENTRY && request->expression.uses_result);
}

static void add_condition(struct job *job, struct value_request *request)
{
	struct code *code = job->scope.code;
	struct operand operand;
	int status = evaluate_word(&job->scope, request->expression.root, NULL, &operand);

	note_outcome(job, request, status);
	job->compiler->shut = status;
	if (status)
		code_emit(code, KTRAIL_PART_ENTRY_IF, code_constant(code, false));
	else
		code_emit(code, job->scope.at_return ? KTRAIL_PART_RETURN_IF : KTRAIL_PART_ENTRY_IF,
			  operand.node);
}

static void add_requests(struct job *job)
{
	for (size_t i = 0; i < job->spec->requests.count; i++) {
		struct value_request *request = &job->spec->requests.items[i];

		if (request->done || request->use == USE_SPAN_KEY ||
		    is_at_return(request) != job->scope.at_return || !is_for(job, request))
			continue;
		if (request->use == USE_CONDITION)
			add_condition(job, request);
		else
			add_request(job, request, 0);
	}
}

/* A span ends at an entry, so only its start can take its key from a result. */
static bool add_span_key(struct job *job, struct value_request *request)
{
	struct scope scope = job->scope;
	struct operand operand;
	int status;

	if (request->use != USE_SPAN_KEY || !is_for(job, request))
		return false;
	scope.at_return = request->expression.uses_result && !job->beneath;
	status = evaluate_word(&scope, request->expression.root, NULL, &operand);
	note_outcome(job, request, status);
	if (!status)
		code_emit(scope.code,
			  scope.at_return ? KTRAIL_PART_RETURN_KEY : KTRAIL_PART_ENTRY_KEY,
			  operand.node);
	return !status;
}

/* Most of what a copy has in its registers is not what its name leads one to expect. */
static bool shows_arguments(const struct job *job)
{
	return job->spec->args && job->scope.prototype->guess_reason != GUESS_COPY;
}

/*
 * arm64 gives the address of a large result only at the entry. Such a result is no error, and one
 * callee that read it would keep a whole graph off the module's fast path.
 */
static bool shows_result(const struct job *job)
{
	const struct parsed_spec *spec = job->spec;
	const bool large = job->scope.prototype->result.location.kind == BEHIND_REGISTER;
	bool shows = shows_arguments(job) || (spec->errors && !(large && job->beneath));

	for (size_t i = 0; i < spec->requests.count && !shows; i++)
		shows = spec->requests.items[i].use <= USE_AT_RETURN &&
			(!job->beneath || is_for(job, &spec->requests.items[i]));
	return shows && !spec->keyed;
}

static void add_all(struct job *job)
{
	const struct prototype *prototype = job->scope.prototype;

	for (size_t i = 0; i < job->spec->requests.count; i++)
		job->spec->requests.items[i].done = false;
	for (size_t i = 0; i < job->spec->requests.count && job->compiler->keyless; i++)
		job->compiler->keyless = !add_span_key(job, &job->spec->requests.items[i]);
	if (job->spec->track && !track_compile(&job->scope, &job->compiler->layout,
					       job->spec->track, job->subject->name))
		return;
	for (unsigned int i = 0; shows_arguments(job) && i < prototype->count; i++)
		add_parameter(job, &prototype->parameters[i], 0);
	add_requests(job);
	if (target_is_tracepoint(job->subject->name))
		return;
	job->scope.at_return = true;
	if (shows_result(job))
		add_parameter(job, &prototype->result, VALUE_RESULT);
	add_requests(job);
}

/* Beneath a graph are thousands of copies, so there only a file that is open already is read. */
static void find_prototype(struct compiler *compiler, const struct subject *subject)
{
	struct prototype *prototype = &compiler->prototype;
	struct library *library = &compiler->library;
	const char *module = subject->module;

	if (subject->variant & VARIANT_NAMELESS)
		prototype_guess(prototype, subject->name, GUESS_NO_TYPES);
	else
		prototype_find(library, module, subject->name, subject->namesakes, prototype);
	if (prototype->guess_reason == GUESS_COPY && subject->namesakes <= 1 &&
	    (!subject->variant || (*module && library_module(library, module)->file)))
		prototype_find_copy(library, module, subject->name, prototype);
}

struct scope compiler_scope(struct compiler *compiler, const char *module)
{
	return (struct scope){
		.library = &compiler->library,
		.facts = &compiler->facts,
		.module = module,
		.prototype = &compiler->prototype,
		.code = &compiler->code,
		.problem = &compiler->problem,
	};
}

void compiler_reset(struct compiler *compiler)
{
	code_reset(&compiler->code);
	compiler->layout.fields[false].count = compiler->layout.fields[true].count = 0;
}

void note_parameters(struct compiler *compiler, struct parsed_spec *spec,
		     const struct subject *subject)
{
	const struct job job = { compiler, spec, subject, compiler_scope(compiler, subject->module),
				 subject->variant & VARIANT_BENEATH };
	bool found = false;

	for (size_t i = 0; i < spec->requests.count; i++) {
		const struct value_request *request = &spec->requests.items[i];

		if (!is_for(&job, request))
			continue;
		if (!found)
			find_prototype(compiler, subject);
		found = true;
		for (size_t j = 0; j < request->expression.terms.count; j++) {
			struct term *term = request->expression.terms.items[j];

			if (term->kind == TERM_NAME)
				term->is_parameter |= !strcmp(term->text, spec->track ?: "") ||
						      scope_has_parameter(&job.scope, term->text);
		}
	}
}

void compiler_finish(struct compiler *compiler, enum ktrail_result result)
{
	struct buffer *image = &compiler->image;
	size_t start;

	code_finish(&compiler->code, result, image);
	start = image->length;
	layout_write(&compiler->layout, &compiler->facts, image);
	((struct ktrail_program *)image->data)->layout_size = image->length - start;
	if (!compiler->code.excess &&
	    (image->length - start > KTRAIL_MAX_LAYOUT || image->length > MAX_IMAGE_SIZE))
		compiler->code.excess = "the expressions and their names are too long";
}

const void *compiler_layout(const struct compiler *compiler, size_t *size)
{
	*size = ((const struct ktrail_program *)compiler->image.data)->layout_size;
	return compiler->image.data + compiler->image.length - *size;
}

void compile(struct compiler *compiler, struct parsed_spec *spec, const struct subject *subject)
{
	const unsigned int variant = subject->variant;
	struct job job = {
		.compiler = compiler,
		.spec = spec,
		.subject = subject,
		.scope = compiler_scope(compiler, subject->module),
		.beneath = variant & VARIANT_BENEATH,
		/* After an exec, the address is another program's. */
		.retry = !(variant & (VARIANT_BENEATH | VARIANT_NAMELESS)) && !spec->track &&
			 !target_is_tracepoint(subject->name) && !strstr(subject->name, "exec"),
	};

	find_prototype(compiler, subject);
	compiler_reset(compiler);
	job.scope.nameless = variant & VARIANT_NAMELESS;
	if (!compiler->prototype.guess_reason)
		scope_depend(&job.scope, subject->module);
	compiler->named = compiler->shut = false;
	compiler->keyless = spec->span_keyed;
	add_all(&job);
	compiler_finish(compiler, result_kind(&compiler->prototype.result));
}

void compiler_release(struct compiler *compiler)
{
	library_release(&compiler->library);
	facts_release(&compiler->facts);
	code_release(&compiler->code);
	problem_release(&compiler->problem);
	buffer_free(&compiler->image);
	value_layout_release(&compiler->layout);
}
