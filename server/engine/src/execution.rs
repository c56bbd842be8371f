//! `run` and `compile`.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use semaprax_lang::hir::{ExprId, FuncId, LocalId};
use semaprax_lang::interp::{self, Host, Machine, Resource, Stop};
use semaprax_lang::value::{self, Value};
use semaprax_protocol::{
    Capacity, CompileParams, Diagnostic, Error, RunOutcome, RunParams, Severity, WasmModule,
};
use semaprax_prover::{Site, Violation};

use crate::cache::Reuse;
use crate::wording::{self, counted};
use crate::{Analysis, Context, Engine, codes};

const RUN_STEPS: u64 = 250_000_000;

impl Engine {
    pub fn run(&self, context: &Context, params: RunParams) -> Result<RunOutcome, Error> {
        let (name, args, mut host) = match &params.call {
            None => (params.function.as_deref(), params.args, Host::default()),
            Some(call) if params.function.is_none() && params.args.is_empty() => {
                let call = value::parse_call(call).map_err(|why| {
                    Error::invalid_params(format!(
                        "`{call}` is not a call such as `add(1, 2)`: {why}"
                    ))
                })?;
                (Some(call.function), call.args, call.host)
            }
            Some(_) => {
                return Err(Error::invalid_params(
                    "give `call`, or `function` and `args`, but not both",
                ));
            }
        };
        let decoded = |text: &str, field: &str| {
            let bytes = BASE64_STANDARD.decode(text);
            bytes
                .map_err(|error| Error::invalid_params(format!("`{field}` is not base64: {error}")))
        };
        host.args.extend(params.argv);
        host.stdin.extend(decoded(
            &params.stdin_base64.unwrap_or_default(),
            "stdin_base64",
        )?);
        host.env.extend(params.env);
        for (path, content) in params.files_base64 {
            host.files.insert(path, decoded(&content, "files_base64")?);
        }
        host.replies.extend(params.replies);
        if let Some(path) = host
            .files
            .keys()
            .find(|path| !interp::is_path(path.as_bytes()))
        {
            let rule =
                "a path is relative, with no empty, `.` or `..` part and no backslash or colon";
            return Err(Error::invalid_params(format!(
                "no program can name the file `{path}`: {rule}"
            )));
        }
        if host.env.keys().any(String::is_empty) {
            return Err(Error::invalid_params(
                "an environment variable needs a name",
            ));
        }
        let analysis = self.open(&params.source, Reuse::Cached)?;
        analysis.ensure_compiles()?;
        let id = analysis.runnable(name)?;
        let values = analysis.arguments(id, &args)?;

        let is_cancelled = || context.cancel.is_cancelled();
        let mut machine = Machine::new(analysis.program(), RUN_STEPS);
        machine.is_cancelled = Some(&is_cancelled);
        machine.host = Some(host);
        let mut outcome = RunOutcome::default();
        match machine.call(id, &values) {
            Ok(result) => {
                outcome.value = Some(value::render(
                    analysis.program(),
                    analysis.function(id).return_ty,
                    &result,
                ));
                let host = machine.host.take().unwrap_or_default();
                let encoded =
                    |bytes: Vec<u8>| (!bytes.is_empty()).then(|| BASE64_STANDARD.encode(bytes));
                (outcome.stdout_base64, outcome.stderr_base64) =
                    (encoded(host.stdout), encoded(host.stderr));
            }
            Err(Stop::Failure(failure) | Stop::World(failure)) => {
                outcome.failure = Some(wording::failure(failure.cause));
                outcome.diagnostic = Some(analysis.failed_run(id, &args, &failure));
            }
            Err(Stop::TooDeep { function, trace }) => {
                outcome.capacity = Some(Capacity::Depth);
                let fault = format!(
                    "runs too deep: this call of `{}` would pass {} frames",
                    analysis.function(function).name,
                    interp::MAX_FRAMES
                );
                let innermost = analysis.sites(&trace[trace.len().saturating_sub(1)..]);
                outcome.diagnostic =
                    Some(analysis.at_end_of(id, &args, &innermost, codes::TOO_DEEP, &fault));
            }
            Err(Stop::Diverges { trace, values }) => {
                (outcome.capacity, outcome.diverges) = (Some(Capacity::Steps), true);
                outcome.diagnostic = analysis.endless_run(id, &args, &trace, &values);
            }
            Err(Stop::Capacity(resource)) => {
                outcome.capacity = Some(match resource {
                    Resource::Bytes => Capacity::Bytes,
                    Resource::Text => Capacity::Text,
                    Resource::List => Capacity::List,
                    Resource::Output => Capacity::Output,
                })
            }
            Err(Stop::Cancelled) => return Err(Error::cancelled()),
            Err(Stop::Steps) => outcome.capacity = Some(Capacity::Steps),
            Err(Stop::Io) => {
                let what = machine.unanswered().unwrap_or("it needs more");
                return Err(cannot_run(format!(
                    "the program lacks input: {what}; give it with --reply, or `replies`"
                )));
            }
            Err(Stop::Unsupported(entered)) => {
                let function = analysis.function(entered);
                return Err(cannot_run(match &function.gap {
                    Some(gap) => {
                        let location = analysis.location(function.module, gap.span);
                        format!(
                            "{location}: the interpreter cannot run `{}`, which uses {}",
                            function.name, gap.what
                        )
                    }
                    None => format!(
                        "the interpreter cannot run `{}`, which is imported from the host",
                        function.name
                    ),
                }));
            }
        }
        Ok(outcome)
    }

    pub fn compile(&self, _context: &Context, params: CompileParams) -> Result<WasmModule, Error> {
        let analysis = self.open(&params.source, Reuse::Cached)?;
        analysis.ensure_compiles()?;
        let no_module = |why| {
            Error::new(
                codes::NO_ARTIFACT,
                format!("{} has no Wasm module: {why}", params.source.path),
            )
        };
        let artifact = analysis.artifact().map_err(no_module)?;
        Ok(WasmModule {
            wasm_base64: BASE64_STANDARD.encode(&artifact.wasm),
            sha256: artifact.digest.clone(),
        })
    }
}

impl Analysis {
    /// Sits on the operation that failed.
    pub(crate) fn failed_run(
        &self,
        id: FuncId,
        args: &[String],
        failure: &interp::Failure,
    ) -> Diagnostic {
        let trace = self.sites(&failure.trace);
        let outcome = format!("fails: {}", self.fault(failure.cause, &trace));
        self.at_end_of(id, args, &trace, codes::CAN_FAIL, &outcome)
    }

    fn endless_run(
        &self,
        id: FuncId,
        args: &[String],
        trace: &[(FuncId, ExprId)],
        values: &[(LocalId, Value)],
    ) -> Option<Diagnostic> {
        let function = self.function(trace.last()?.0);
        let values = values.iter().map(|(local, value)| {
            let local = function.local(*local);
            (
                local.name.clone(),
                value::render(self.program(), local.ty, value),
            )
        });
        let trace = self.sites(trace);
        let outcome = self.outcome(&Violation::Diverges {
            trace: trace.clone(),
            values: values.collect(),
        });
        Some(self.at_end_of(id, args, &trace, codes::NEVER_ENDS, &outcome))
    }

    fn sites(&self, trace: &[(FuncId, ExprId)]) -> Vec<Site> {
        trace
            .iter()
            .map(|&(function, expr)| Site::new(self.program(), function, expr))
            .collect()
    }

    /// Sits on the last step, with the calls that lead there.
    fn at_end_of(
        &self,
        id: FuncId,
        args: &[String],
        trace: &[Site],
        code: &str,
        outcome: &str,
    ) -> Diagnostic {
        let message = format!("`{}` {outcome}", self.call(id, args));
        let mut chain = self.chain("", trace);
        let location = chain
            .pop()
            .map_or_else(|| self.name_location(id), |last| last.location);
        let mut diagnostic = Diagnostic::new(code, Severity::Error, message, location);
        diagnostic.related = chain;
        diagnostic
    }

    fn runnable(&self, name: Option<&str>) -> Result<FuncId, Error> {
        let Some(name) = name else {
            let own = self.program().modules[self.first_in_focus().index()]
                .main
                .filter(|_| self.focus().count() == 1);
            return own.or(self.main()).ok_or_else(|| {
                Error::new(
                    codes::NO_MAIN,
                    "there is no `main`; name the function to run",
                )
            });
        };
        self.by_id_or_name(name).map_err(cannot_run)
    }

    fn arguments(&self, id: FuncId, args: &[String]) -> Result<Vec<Value>, Error> {
        let (program, params) = (self.program(), self.function(id).params());
        if params.len() != args.len() {
            return Err(cannot_run(format!(
                "`{}` takes {}, not {}",
                self.signature(id),
                counted(params.len(), "value"),
                args.len()
            )));
        }
        let values = params.iter().zip(args).map(|(param, text)| {
            let refused = |why: &str| {
                cannot_run(format!(
                    "`{text}` is no value for `{}: {}`: {why}",
                    param.name,
                    program.type_name(param.ty)
                ))
            };
            let value = value::parse(program, param.ty, text).map_err(|why| refused(&why))?;
            if value::is_valid(program, param.ty, &value) {
                Ok(value)
            } else {
                Err(refused("it breaks an invariant or limit of the type"))
            }
        });
        values.collect()
    }
}

fn cannot_run(why: String) -> Error {
    Error::new(codes::CANNOT_RUN, why)
}
