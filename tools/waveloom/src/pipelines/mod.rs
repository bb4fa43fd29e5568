//! The built-in pipelines, whose text is parsed at build time.

mod specs;

use waveloom_core::pass::syntax::Kind::*;
use waveloom_core::pass::syntax::Piece;
use waveloom_core::pass::{PipelineDef, Registry};

use self::specs::SCALAR_PIPELINE;
pub use self::specs::{DEFAULT_PIPELINE, PTX_PIPELINE};

const PIPELINES: &[PipelineDef] = &[
    PipelineDef {
        name: "amdgpu-pipeline",
        summary: "What `compile` runs for AMDGPU",
        spec: DEFAULT_PIPELINE,
    },
    PipelineDef { name: "nvptx-pipeline", summary: "What `compile` runs for NVPTX", spec: PTX_PIPELINE },
    PipelineDef {
        name: "scalar-pipeline",
        summary: "The scalar passes, which `compile` runs on unoptimised functions",
        spec: SCALAR_PIPELINE,
    },
];

static SYNTAX: [&[Piece]; specs::ALL.len()] = include!(concat!(env!("OUT_DIR"), "/pipelines.rs"));

pub(crate) fn register(registry: &mut Registry) {
    registry.register_pipelines(PIPELINES).expect("our pipelines have distinct names");
    specs::ALL.into_iter().zip(SYNTAX).for_each(|(spec, pieces)| registry.register_syntax(spec, pieces));
}
