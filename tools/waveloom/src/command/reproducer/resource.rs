//! What a reproducer holds besides its IR: MLIR's `mlir_reproducer` resource, at the end of the file.

use waveloom_core::diagnostic::Source;
use waveloom_core::text::{ParseOptions, Parser};
use waveloom_core::{AttrData, Context, Loc, Result, bail};

pub const KEY: &str = "mlir_reproducer:";

#[derive(Default)]
pub struct Resource {
    pub pipeline: String,
    pub disable_threading: bool,
    pub verify_each: bool,
}

impl Resource {
    /// The last in a source: a reproducer of a reproducer has two.
    pub fn read(context: &Context, source: &Source) -> Result<Resource> {
        let Some(start) =
            source.text.rfind("{-#").and_then(|block| Some(block + source.text[block..].find(KEY)?))
        else {
            bail!(
                Loc::UNKNOWN,
                "{} is no reproducer: it does not end with an 'mlir_reproducer' resource",
                source.name
            );
        };
        let mut parser =
            Parser::new(context, source, start + KEY.len()..source.text.len(), ParseOptions::default());
        let mut resource = Resource::default();
        parser.delimited("{", "}", |parser| {
            let (loc, key) = (parser.loc(), parser.keyword("a setting")?);
            parser.expect(":")?;
            let switch = match key {
                "pipeline" => {
                    resource.pipeline = String::from_utf8_lossy(&parser.string()?).into_owned();
                    return Ok(());
                }
                "disable_threading" => &mut resource.disable_threading,
                "verify_each" => &mut resource.verify_each,
                _ => bail!(loc, "a reproducer has no setting '{key}'"),
            };
            *switch = parser.eat("true");
            if *switch { Ok(()) } else { parser.expect("false") }
        })?;
        Ok(resource)
    }

    pub fn text(&self, context: &Context) -> String {
        let Resource { pipeline, disable_threading, verify_each } = self;
        let pipeline = context.display_attr(context.attr(AttrData::String(pipeline.as_bytes().into())));
        format!(
            "
{{-#
  external_resources: {{
    {KEY} {{
      pipeline: {pipeline},
      disable_threading: {disable_threading},
      verify_each: {verify_each}
    }}
  }}
#-}}
"
        )
    }
}
