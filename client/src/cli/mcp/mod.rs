//! `mcp`: the daemon's methods as tools of the Model Context Protocol, on stdio.

mod answer;

use std::path::PathBuf;

use anyhow::Context;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::generate::SchemaSettings;
use semaprax_protocol::{
    AuditParams, CheckParams, CompareParams, ExplainParams, ExportCertificateParams, Request,
    RunParams, Source, VerifyCertificateParams, today,
};

use self::answer::{Brief, Checked};
use crate::check::programs::Outcomes;
use crate::check::{self, discover};
use crate::daemon::{Daemon, anchor_sources};
use crate::options;

const INSTRUCTIONS: &str = "Proves or refutes the contracts of SEMAPRAX (.spx) programs. Call `check` after every edit; \
    `text` checks content that is not saved yet. Mend the code rather than the contract: `compare` fails a change that weakens one.";

pub async fn run(daemon: &Daemon) -> anyhow::Result<u8> {
    let server = Server {
        daemon: daemon.clone(),
        cwd: options::working_folder()?,
    };
    server
        .serve(rmcp::transport::stdio())
        .await?
        .waiting()
        .await?;
    Ok(0)
}

struct Server {
    daemon: Daemon,
    cwd: String,
}

macro_rules! tools {
    ($($params:ty => $handler:ident: $usage:literal,)*) => {
        fn tools() -> Vec<Tool> {
            vec![$(tool::<$params>($usage)),*]
        }

        impl Server {
            /// `None` if there is no such tool.
            async fn dispatch(&self, name: &str, arguments: JsonObject) -> Option<anyhow::Result<String>> {
                $(if name == <$params>::METHOD {
                    let answer = async { self.$handler(self.params::<$params>(arguments)?).await };
                    return Some(answer.await);
                })*
                None
            }
        }
    };
}

tools! {
    CheckParams => check: "`path` may be any folder that holds sources. Lists failures first, each with an input that shows it and, where there is one, a `requires` clause that mends it.",
    ExplainParams => forward: "Call it on a goal that `check` left undecided. What it prints as inferred can be pasted as `//@` lines.",
    AuditParams => audit: "Call it once `check` passes, and strengthen the contracts that it names. `path` may be any folder that holds sources.",
    CompareParams => forward: "Each weakening comes with an input that shows it. To hold an edit against the saved file, give both sides one `path`, and the candidate a `text`.",
    RunParams => forward: "Use it to replay a counterexample: pass the call that `check` printed as `call`.",
    ExportCertificateParams => forward: "The answer is the certificate's exact text.",
    VerifyCertificateParams => forward: "A proof is VALID only with `path` and a `kernel`.",
}

fn tool<R: Request>(usage: &str) -> Tool {
    // Not every client follows a `$ref`.
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<R>();
    let description = format!("{} {usage}", R::SUMMARY);
    Tool::new(
        R::METHOD,
        description,
        std::mem::take(schema.ensure_object()),
    )
    .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
}

impl Server {
    fn params<R: Request>(&self, mut arguments: JsonObject) -> anyhow::Result<R> {
        anchor_sources(&mut arguments, &self.cwd);
        if [CheckParams::METHOD, CompareParams::METHOD].contains(&R::METHOD) {
            let as_of = arguments.entry("as_of").or_insert(serde_json::Value::Null);
            if as_of.is_null() {
                *as_of = today().into();
            }
        }
        Ok(serde_json::from_value(arguments.into())?)
    }

    /// Each call has a connection of its own: a private daemon may have gone idle since the last,
    /// and dropping the connection is what cancels the work.
    async fn forward<R: Request<Response: Brief>>(&self, params: R) -> anyhow::Result<String> {
        let client = self.daemon.connect().await?;
        Ok(client.send(params).await?.brief().join("\n"))
    }

    /// A folder is searched as the command line searches it.
    async fn check(&self, mut params: CheckParams) -> anyhow::Result<String> {
        params.progress = false;
        let client = self.daemon.connect().await?;
        let Some(folder) = self.folder(&mut params.source) else {
            return Ok(Checked(client.send(params).await?, Vec::new())
                .brief()
                .join("\n"));
        };
        let mut outcomes = Outcomes::default();
        check::gather(
            &mut outcomes,
            &client,
            &discover::sources(&[folder])?,
            &params,
        )
        .await?;
        let (reports, mut refusals) = outcomes.into_parts();
        match check::combine(reports, &params, refusals.len() as u64)? {
            Some(report) => Ok(Checked(report, refusals).brief().join("\n")),
            None => Err(refusals.pop().context("no source was found")?),
        }
    }

    async fn audit(&self, mut params: AuditParams) -> anyhow::Result<String> {
        let Some(folder) = self.folder(&mut params.source) else {
            return self.forward(params).await;
        };
        let (client, found) = (self.daemon.connect().await?, discover::sources(&[folder])?);
        let (audit, refusals) = crate::audit::gather(&client, &found, &params).await?;
        refusals
            .into_iter()
            .next()
            .map_or_else(|| Ok(audit.brief().join("\n")), Err)
    }

    /// The folder that the source names, if it names one. Its paths are then made relative to ours.
    fn folder(&self, source: &mut Source) -> Option<PathBuf> {
        let base = PathBuf::from(
            source
                .cwd
                .as_deref()
                .filter(|&cwd| cwd != self.cwd)
                .unwrap_or_default(),
        );
        let folder =
            Some(base.join(&source.path)).filter(|it| it.is_dir() && source.text.is_none())?;
        let overlay = std::mem::take(&mut source.overlay).into_iter();
        source.overlay = overlay
            .map(|(path, text)| (base.join(path).display().to_string(), text))
            .collect();
        Some(folder)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("semaprax", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = self.dispatch(&request.name, request.arguments.unwrap_or_default());
        let result = match context.ct.run_until_cancelled(call).await {
            Some(Some(Ok(text))) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Some(Some(Err(error))) => {
                CallToolResult::error(vec![ContentBlock::text(answer::of_error(&error))])
            }
            Some(None) => {
                return Err(ErrorData::invalid_params(
                    format!("there is no tool `{}`", request.name),
                    None,
                ));
            }
            None => return Err(ErrorData::internal_error("the call was cancelled", None)),
        };
        Ok(result.into())
    }
}
