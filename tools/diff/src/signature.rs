//! What the metadata of two builds says about how their kernel may be launched.

use waveloom_sim::{ArgumentMetadata, CodeObject, Kernel};

use crate::Verdict;

/// The most bytes of arguments that inputs are generated for.
const MAX_ARGUMENT_BYTES: u64 = 64 << 10;
const LDS_BYTES: u32 = 64 << 10;
const MAX_GROUP_SIZE: u32 = waveloom_launch::limits::GROUP_SIZE as u32;

/// The scalar type of an argument or of what it points to, with its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Element {
    Integer(usize),
    Float(usize),
    /// A structure, or the metadata does not say.
    Unknown,
}

impl Element {
    /// From an OpenCL name such as `uchar4*`.
    fn named(name: &str) -> Self {
        match name.trim_end_matches(|it: char| it == '*' || it.is_ascii_digit()) {
            "char" | "uchar" => Self::Integer(1),
            "short" | "ushort" => Self::Integer(2),
            "int" | "uint" => Self::Integer(4),
            "long" | "ulong" => Self::Integer(8),
            "half" => Self::Float(2),
            "float" => Self::Float(4),
            "double" => Self::Float(8),
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Kind {
    Buffer,
    Value { bytes: usize },
    Local,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Parameter {
    pub kind: Kind,
    pub element: Element,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Signature {
    pub kernel: String,
    pub parameters: Vec<Parameter>,
    pub required_block: Option<[u32; 3]>,
    pub max_group_size: u32,
    /// How many dimensions of the work-item's id, and of the group's, both builds ask for.
    pub block_dimensions: usize,
    pub grid_dimensions: usize,
    /// The LDS that each local argument gets.
    pub local_bytes: u32,
}

impl Signature {
    /// The error is the verdict, if the metadata alone decides it.
    pub fn of(objects: [&CodeObject; 2], name: &str) -> Result<Self, Verdict> {
        let kernels @ [a, b] = match objects.map(|object| object.kernel(name)) {
            [Some(a), Some(b)] => [a, b],
            [a, _] => {
                return Err(Verdict::Different(format!(
                    "{} has no such kernel",
                    if a.is_none() { "A" } else { "B" }
                )));
            }
        };
        let [in_a, in_b] = kernels
            .map(|kernel| kernel.metadata.arguments.iter().filter(|it| !it.is_hidden()).collect::<Vec<_>>());
        let layout = |arguments: &[&ArgumentMetadata]| {
            arguments.iter().map(|it| (it.kind.clone(), it.size)).collect::<Vec<_>>()
        };
        if layout(&in_a) != layout(&in_b) {
            return Err(Verdict::Different("A and B take different arguments".to_owned()));
        }
        if in_a.iter().map(|it| u64::from(it.size.max(1))).sum::<u64>() > MAX_ARGUMENT_BYTES {
            return Err(Verdict::Inconclusive(format!(
                "the arguments take more than {MAX_ARGUMENT_BYTES} bytes"
            )));
        }
        let required_block = a.metadata.required_block.or(b.metadata.required_block);
        let size_of = |block: [u32; 3]| block.into_iter().fold(1, u32::saturating_mul);
        if let Some(block) = required_block.filter(|&block| !(1..=MAX_GROUP_SIZE).contains(&size_of(block))) {
            return Err(Verdict::Inconclusive(format!("the kernel requires a block of {block:?}")));
        }
        let parameters =
            in_a.into_iter().zip(in_b).map(|(a, b)| parameter(a, b)).collect::<Result<Vec<_>, _>>()?;
        let least = |of: fn(&Kernel) -> u32| of(a).min(of(b));
        let locals = parameters.iter().filter(|it| it.kind == Kind::Local).count().max(1) as u32;
        let free_lds = least(|kernel| LDS_BYTES.saturating_sub(kernel.descriptor.lds_bytes));
        Ok(Self {
            kernel: name.to_owned(),
            parameters,
            required_block,
            max_group_size: least(|kernel| kernel.metadata.max_group_size).clamp(1, MAX_GROUP_SIZE),
            block_dimensions: least(|kernel| kernel.descriptor.work_item_dimensions().min(3)) as usize,
            grid_dimensions: 1 + least(|kernel| {
                kernel.descriptor.group_ids().iter().rposition(|&on| on).unwrap_or(0) as u32
            }) as usize,
            // Leaves room for alignment, and for other groups beside this one.
            local_bytes: ((free_lds / locals).saturating_sub(256) / 256 * 256).min(8 << 10),
        })
    }
}

fn parameter(a: &ArgumentMetadata, b: &ArgumentMetadata) -> Result<Parameter, Verdict> {
    let kind = match &*a.kind {
        "global_buffer" => Kind::Buffer,
        "by_value" => Kind::Value { bytes: a.size as usize },
        "dynamic_shared_pointer" => Kind::Local,
        other => {
            return Err(Verdict::Inconclusive(format!("an argument of kind {other:?} cannot be generated")));
        }
    };
    let name = a.type_name.as_ref().or(b.type_name.as_ref());
    Ok(Parameter { kind, element: name.map_or(Element::Unknown, |name| Element::named(name)) })
}
