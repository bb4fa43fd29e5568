//! The attributes of parameters and functions.

use rustc_hash::FxHashMap;
use waveloom_core::{Loc, Result, bail};

use crate::Reader;
use crate::lexer::{Shown, decimal, unescape};
use crate::types::Ty;

#[derive(Default)]
pub struct ParameterAttributes {
    pub no_alias: bool,
    pub read_only: bool,
    pub align: Option<u32>,
    pub by_reference: Option<Ty>,
    pub by_value: Option<Ty>,
}

#[derive(Clone, Default)]
pub struct FunctionAttributes {
    pub max_group_size: Option<u64>,
    /// From metadata, which no attribute group has.
    pub group_size: Option<[u32; 3]>,
    /// In the order of `REGISTER_LIMITS`.
    pub register_limits: [Option<u64>; 4],
    pub flushes_f32: bool,
    /// Whether it has `optnone`, as every function from `clang -O0` does, or looks like one that does.
    pub is_unoptimized: bool,
    pub processor: Option<(Loc, Vec<u8>)>,
    /// The settings of [`FEATURES`].
    features: [Option<bool>; 2],
    /// Whether the function promises not to read each of [`RUNTIME_ARGUMENTS`].
    unread: [bool; 4],
}

/// The features that are part of a target's name, in their order there.
const FEATURES: [&str; 2] = ["sramecc", "xnack"];

/// The hidden arguments that the runtime provides on request, each after the attribute that declines it.
const RUNTIME_ARGUMENTS: [(&[u8], &str); 4] = [
    (b"amdgpu-no-hostcall-ptr", "hidden_hostcall_buffer"),
    (b"amdgpu-no-multigrid-sync-arg", "hidden_multigrid_sync_arg"),
    (b"amdgpu-no-heap-ptr", "hidden_heap_v1"),
    (b"amdgpu-no-queue-ptr", "hidden_queue_ptr"),
];

/// The `attributes #N = { .. }` of a module. Only those of defined functions are read.
#[derive(Default)]
pub struct Groups {
    positions: FxHashMap<u64, usize>,
    read: FxHashMap<u64, FunctionAttributes>,
}

pub fn check_group_size(loc: Loc, size: u64) -> Result<()> {
    if !(1..=1024).contains(&size) {
        bail!(loc, "a work-group has 1 to 1024 work-items");
    }
    Ok(())
}

/// A number of registers or waves, where 0 stands for no limit.
fn limit(loc: Loc, key: &[u8], text: &[u8]) -> Result<Option<u64>> {
    match decimal(text.trim_ascii()).filter(|&number| i32::try_from(number).is_ok()) {
        Some(number) => Ok((number > 0).then_some(number)),
        None => bail!(loc, "\"{}\" must be a whole number, not \"{}\"", Shown(key), Shown(text)),
    }
}

impl FunctionAttributes {
    pub fn merge(&mut self, other: &FunctionAttributes) {
        self.max_group_size = other.max_group_size.or(self.max_group_size);
        self.register_limits =
            std::array::from_fn(|index| other.register_limits[index].or(self.register_limits[index]));
        self.flushes_f32 |= other.flushes_f32;
        self.is_unoptimized |= other.is_unoptimized;
        self.processor = other.processor.clone().or(self.processor.take());
        self.features = std::array::from_fn(|index| other.features[index].or(self.features[index]));
        self.unread = std::array::from_fn(|index| other.unread[index] || self.unread[index]);
    }

    /// The processor with its features, as in `gfx942:sramecc+:xnack-`.
    pub fn target(&self) -> Option<(Loc, Vec<u8>)> {
        let (loc, mut name) = self.processor.clone()?;
        for (feature, setting) in FEATURES.into_iter().zip(self.features) {
            if let Some(is_on) = setting {
                name.extend(format!(":{feature}{}", if is_on { '+' } else { '-' }).bytes());
            }
        }
        Some((loc, name))
    }

    pub fn runtime_arguments(&self) -> impl Iterator<Item = &'static str> {
        RUNTIME_ARGUMENTS
            .into_iter()
            .zip(self.unread)
            .filter(|&(_, is_unread)| !is_unread)
            .map(|((_, name), _)| name)
    }

    fn set_feature(&mut self, loc: Loc, feature: &[u8]) -> Result<()> {
        if feature == b"+wavefrontsize32" || feature == b"+tgsplit" {
            bail!(loc, "the target feature '{}' is not supported", Shown(feature));
        }
        if let [sign @ (b'+' | b'-'), name @ ..] = feature
            && let Some(index) = FEATURES.iter().position(|known| known.as_bytes() == name)
        {
            self.features[index] = Some(*sign == b'+');
        }
        Ok(())
    }
}

impl Reader<'_> {
    /// Those of a parameter, an argument or a result.
    pub(crate) fn parameter_attributes(&mut self) -> Result<ParameterAttributes> {
        let mut attributes = ParameterAttributes::default();
        while self.lexer.peek().is_ascii_lowercase() {
            let start = self.lexer.position();
            match self.lexer.word() {
                b"noalias" => attributes.no_alias = true,
                b"readonly" | b"readnone" => attributes.read_only = true,
                b"align" => attributes.align = Some(self.lexer.alignment()?),
                b"byref" => attributes.by_reference = Some(self.type_argument()?),
                b"byval" => attributes.by_value = Some(self.type_argument()?),
                b"noundef"
                | b"nonnull"
                | b"nocapture"
                | b"writeonly"
                | b"signext"
                | b"zeroext"
                | b"noext"
                | b"inreg"
                | b"returned"
                | b"immarg"
                | b"nofree"
                | b"writable"
                | b"dead_on_unwind"
                | b"dead_on_return"
                | b"allocalign"
                | b"allocptr"
                | b"captures"
                | b"range"
                | b"nofpclass"
                | b"dereferenceable"
                | b"dereferenceable_or_null"
                | b"initializes"
                | b"sret"
                | b"elementtype" => {
                    if self.lexer.peek() == b'(' {
                        self.lexer.skip_brackets()?;
                    }
                }
                _ => {
                    self.lexer.seek(start);
                    break;
                }
            }
        }
        Ok(attributes)
    }

    fn type_argument(&mut self) -> Result<Ty> {
        self.lexer.expect(b'(')?;
        let ty = self.ty()?;
        self.lexer.expect(b')')?;
        Ok(ty)
    }

    /// Passes the linkage, visibility and calling convention of a symbol, and says whether it is a kernel.
    pub(crate) fn linkage_and_convention(&mut self) -> Result<bool> {
        let mut is_kernel = false;
        loop {
            let (loc, word) = (self.lexer.loc(), self.lexer.peek_word());
            match word {
                b"amdgpu_kernel" | b"ptx_kernel" => is_kernel = true,
                b"private"
                | b"internal"
                | b"available_externally"
                | b"linkonce"
                | b"linkonce_odr"
                | b"weak"
                | b"weak_odr"
                | b"common"
                | b"dso_local"
                | b"dso_preemptable"
                | b"default"
                | b"hidden"
                | b"protected"
                | b"external"
                | b"extern_weak"
                | b"unnamed_addr"
                | b"local_unnamed_addr"
                | b"ptx_device"
                | b"ccc"
                | b"fastcc"
                | b"coldcc" => {}
                _ if word.ends_with(b"cc")
                    || [b"amdgpu_", &b"spir_"[..], b"ptx_"].iter().any(|family| word.starts_with(family)) =>
                {
                    bail!(loc, "the calling convention '{}' is not supported", Shown(word))
                }
                _ => return Ok(is_kernel),
            }
            self.lexer.advance(word.len());
        }
    }

    /// Reads one attribute of a function or a call: a word with its arguments, or `"key"="value"`.
    pub(crate) fn function_attribute(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        let loc = self.lexer.loc();
        if self.lexer.peek() != b'"' {
            match self.lexer.word() {
                b"" => return Err(self.lexer.expected("an attribute")),
                word @ (b"strictfp" | b"naked" | b"prefix" | b"prologue" | b"personality"
                | b"denormal_fpenv") => {
                    bail!(loc, "'{}' is not supported", Shown(word))
                }
                b"optnone" => attributes.is_unoptimized = true,
                _ if self.lexer.peek() == b'(' => self.lexer.skip_brackets()?,
                _ if self.lexer.eat(b'=') => drop(self.lexer.number()?),
                _ => {}
            }
            return Ok(());
        }
        let key = self.lexer.string()?;
        let value = if self.lexer.eat(b'=') { self.lexer.string()? } else { b"" };
        match (key, value) {
            (b"target-cpu", _) => attributes.processor = Some((loc, unescape(value).into_owned())),
            (b"target-features", _) => value
                .split(|&byte| byte == b',')
                .try_for_each(|feature| attributes.set_feature(loc, feature))?,
            _ if let Some(index) = RUNTIME_ARGUMENTS.iter().position(|&(declines, _)| declines == key) => {
                attributes.unread[index] = true
            }
            (b"amdgpu-flat-work-group-size", _) => {
                let greatest =
                    value.rsplit(|&byte| byte == b',').next().and_then(|text| decimal(text.trim_ascii()));
                check_group_size(loc, greatest.unwrap_or(0))?;
                attributes.max_group_size = greatest;
            }
            (b"amdgpu-waves-per-eu", _) => {
                let mut bounds = value.splitn(2, |&byte| byte == b',').map(|text| limit(loc, key, text));
                let [fewest, most] =
                    [bounds.next().transpose()?, bounds.next().transpose()?].map(Option::flatten);
                if most.is_some() && fewest > most {
                    bail!(loc, "\"amdgpu-waves-per-eu\" has its minimum above its maximum");
                }
                attributes.register_limits[..2].copy_from_slice(&[fewest, most]);
            }
            (b"amdgpu-num-vgpr" | b"nvvm.maxnreg", _) => {
                attributes.register_limits[2] = limit(loc, key, value)?
            }
            (b"amdgpu-num-sgpr", _) => attributes.register_limits[3] = limit(loc, key, value)?,
            (b"nvvm.maxntid" | b"nvvm.reqntid", _) => {
                let sizes =
                    value.split(|&byte| byte == b',').map(|text| decimal(text.trim_ascii()).unwrap_or(0));
                let size = sizes.fold(1, u64::saturating_mul);
                check_group_size(loc, size)?;
                attributes.max_group_size = Some(size);
            }
            (b"denormal-fp-math-f32", b"preserve-sign" | b"preserve-sign,preserve-sign") => {
                attributes.flushes_f32 = true
            }
            (_, b"ieee" | b"ieee,ieee" | b"dynamic" | b"dynamic,dynamic") => {}
            (b"denormal-fp-math-f32" | b"denormal-fp-math", mode) => {
                bail!(loc, "the denormal mode \"{}\"=\"{}\" is not supported", Shown(key), Shown(mode));
            }
            _ => {}
        }
        Ok(())
    }

    /// `#N`
    pub(crate) fn group_number(&mut self) -> Result<u64> {
        self.lexer.expect(b'#')?;
        self.lexer.number()
    }

    /// What follows `attributes`.
    pub(crate) fn group_definition(&mut self) -> Result<()> {
        let (loc, number) = (self.lexer.loc(), self.group_number()?);
        self.lexer.expect(b'=')?;
        if self.groups.positions.insert(number, self.lexer.position()).is_some() {
            bail!(loc, "redefinition of attribute group '#{number}'");
        }
        self.lexer.skip_line();
        Ok(())
    }

    pub(crate) fn group(&mut self, loc: Loc, number: u64) -> Result<&FunctionAttributes> {
        if !self.groups.read.contains_key(&number) {
            let Some(&position) = self.groups.positions.get(&number) else {
                bail!(loc, "use of undefined attribute group '#{number}'");
            };
            let mut attributes = FunctionAttributes::default();
            self.detour(position, |reader| {
                reader.lexer.expect(b'{')?;
                while !reader.lexer.eat(b'}') {
                    reader.function_attribute(&mut attributes)?;
                }
                Ok(())
            })?;
            self.groups.read.insert(number, attributes);
        }
        Ok(&self.groups.read[&number])
    }
}
