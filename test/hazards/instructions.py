"""Turns lines of assembly into instructions of LLVM's machine IR.

`llvm-mc` gives each line's real opcode and its explicit operands. The passes know only the
pseudo-instruction that the opcode stands for, which has the same operands. The rules below give
its name, its results and its implicit operands, and a gap in them does not pass unseen: `llc`
refuses an unknown name, a wrong count of results and a missing implicit operand.
"""

import re
import subprocess
from dataclasses import dataclass
from functools import cache

from assembly import Target, Untranslatable

ONE_FORM = "PERMUTE|SWIZZLE|NOP|APPEND|CONSUME|ADDTID|D16|PK_|ADD_(RTN_)?F64|gfx9|agpr"
# Applied in order to a real opcode.
RENAMES = [
    (r"_gfx9[04][0a]_acd$", "_e64"),
    (r"_gfx9[04][0a]_vcd$", "_vgprcd_e64"),
    (r"^(DS_\w+)_vi_(gfx9|agpr)$", r"\1_\2_vi"),
    (r"_(vi|gfx9|gfx90a|gfx940)$", ""),
    (r"^(V_(ADDC|SUBB|SUBBREV))_CO_", r"\1_"),
    (r"^(V_(MAD|FMA|DIV_FIXUP))_LEGACY(_[FUI]16)$", r"\1\3"),
    (r"^(SCRATCH_\w+)_VE$", r"\1"),
    (r"^(V_ACCVGPR_(READ|WRITE)_B32)$", r"\1_e64"),
    # An LDS instruction that older chips had too comes in a second form, which does not read m0.
    (rf"^(DS_(?!\w*({ONE_FORM}))\w+)$", r"\1_gfx9"),
]

# The first rule that matches a pseudo-instruction gives its number of explicit results.
RESULTS = [
    (r"V_(NOP|CMPX?_\w+_e32)", 0),
    (r"V_(DIV_SCALE|MAD_[IU]64|SWAP_B32|(ADD|SUB|SUBREV)_CO_U32_e64)", 2),
    (r"V_(ADDC|SUBB|SUBBREV)_U32_e64", 2),
    (r"V_", 1),
    (r"(DS|FLAT|GLOBAL|SCRATCH|BUFFER)_\w*(LOAD|READ|RTN|PERMUTE|SWIZZLE|APPEND|CONSUME)", 1),
    (r"S_(CMP|BITCMP|C?BRANCH|SET|NOP|WAITCNT|BARRIER|ENDPGM|SLEEP|SENDMSG|TRAP|[DI]CACHE)", 0),
    (r"S_(?!MOVRELD)", 1),
    (r"", 0),
]

# Every rule that matches a pseudo-instruction adds implicit operands. No hazard is about the mode
# or scc, so to name them too often does no harm.
SHORT = r"_(e32|sdwa|dpp)"
IMPLICIT = [
    (rf"V_(CMPX?_\w+_e32|((ADD|SUB|SUBREV)_CO|ADDC|SUBB|SUBBREV)_U32{SHORT})", "implicit-def $vcc"),
    (r"V_CMPX|S_\w+(SAVE|WR)EXEC", "implicit-def $exec"),
    (r"S_(?!MOV|LOAD|NOP|WAITCNT|C?BRANCH|ENDPGM)", "implicit-def $scc"),
    (r"S_SET(REG|_GPR_IDX)", "implicit-def $mode"),
    (r"S_SET_GPR_IDX_(ON|IDX|MODE)", "implicit-def $m0"),
    (r"S_(ADDC|SUBB|CSELECT|CMOV|CBRANCH_SCC)", "implicit $scc"),
    (r"V_(MFMA|\w*F(16|32|64))|S_([GS]ETREG|SET_GPR_IDX)", "implicit $mode"),
    (rf"V_((CNDMASK_B32|(ADDC|SUBB|SUBBREV)_U32){SHORT}|DIV_FMAS)|S_CBRANCH_VCC", "implicit $vcc"),
    (r"S_(SENDMSG|MOVREL|SET_GPR_IDX_(ON|IDX|MODE))|DS_(APPEND|CONSUME|\w+ADDTID)", "implicit $m0"),
    (r"(?!S_|V_(READ|WRITE)LANE)|S_(\w+EXEC|SENDMSG)", "implicit $exec"),
    (r"(FLAT|SCRATCH)_", "implicit $flat_scr"),
]

SHOWN = re.compile(
    r"(UNUSED_PRESERVE.*)?encoding: \[(.*)\]\n(?:.*fixup.*\n)*.*<MCInst #\d+ (\w+)(.*(?:\n +;.*)*)"
)
OPERAND = re.compile(r"<MCOperand (\w+):([^>]*)>")
# The assembler leaves these instructions' 16 bits unsigned.
SIGN_EXTENDS = re.compile(r"S_\w+K(_\w\w)?_I32")
# These read their result as a last operand, where the assembler puts 0 or, for buffers, nothing.
KEEPS_PART = re.compile(r"S_BITSET|\w+_(LOAD|READ)_\w+_D16")
# A branch's operand, until its block has a number.
LABEL = "%bb.?"
# What stands for an address that the linker fills in: any constant that needs a literal.
ADDRESS = "305419896"


@dataclass(frozen=True)
class Pseudo:
    name: str
    results: int
    implicit: list[str]


@cache
def pseudo_of(opcode: str, is_vop3: bool) -> Pseudo:
    name = opcode
    for pattern, replacement in RENAMES:
        name = re.sub(pattern, replacement, name)
    if is_vop3 and not re.search(r"_e64$|V_(READ|WRITE)LANE", name):
        name += "_e64"
    results = next(count for pattern, count in RESULTS if re.match(pattern, name))
    return Pseudo(name, results, [text for pattern, text in IMPLICIT if re.match(pattern, name)])


def operand_of(kind: str, value: str, opcode: str) -> str:
    if kind == "Reg":
        return "$" + re.sub(r"_(vi|gfxpre11|gfx9plus)", "", value).lower()
    if kind == "Expr":
        return LABEL if "BRANCH" in opcode else ADDRESS
    if SIGN_EXTENDS.match(opcode):
        return str((int(value) + 0x8000) % 0x10000 - 0x8000)
    return value


def instruction_of(preserves: str, encoding: str, opcode: str, operands: str) -> str:
    # The fourth byte tells the format. VOP3P, whose names have no suffix, is 0xd3 and a set bit.
    third, fourth = encoding.split(",")[2:4]
    is_vop3 = "0xd0" <= fourth <= "0xd3" and (fourth, third) < ("0xd3", "0x80")
    pseudo = pseudo_of(opcode, is_vop3)
    explicit = [operand_of(kind, value, opcode) for kind, value in OPERAND.findall(operands)]
    if KEEPS_PART.match(opcode):
        explicit[len(explicit) if opcode.startswith("BUFFER") else -1 :] = explicit[:1]
    # The assembler takes an inline constant in SDWA, but machine IR has only registers there. To
    # read the other source twice makes no new hazard. VOP1, from 0x7e, has only one.
    if "_sdwa" in opcode and fourth not in ("0x7e", "0x7f"):
        for own, other in ((2, 4), (4, 2)):
            explicit[own] = explicit[own if explicit[own].startswith("$") else other]
    results, sources = explicit[: pseudo.results], explicit[pseudo.results :] + pseudo.implicit
    if preserves:
        sources.append(f"implicit {results[0]}(tied-def 0)")
    return f"{', '.join(results)}{' = ' if results else ''}{pseudo.name} {', '.join(sources)}"


def translate(target: Target, places: dict[str, str]) -> dict[str, str]:
    """The machine IR for each statement. `places` says where each is found, for errors."""
    for statement, place in places.items():
        if not re.fullmatch(r"[a-z]\w*( [^;]*)?", statement):
            raise Untranslatable(f"{place}: `{statement}` is not an instruction")
    statements = list(places)
    labels = sorted({label for text in statements for label in re.findall(r"\.L\w+", text)})
    source = "\n".join([*statements, *(f"{label}:" for label in labels), ""])
    command = ["llvm-mc-22", "-show-inst", "-show-encoding", "-triple=amdgcn-amd-amdhsa"]
    command += [f"-mcpu={target.chip}", f"-mattr={target.features}"]
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    if error := re.search(r"<stdin>:(\d+):\d+: error: (.*)", result.stderr):
        statement = statements[int(error[1]) - 1]
        raise Untranslatable(f"{places[statement]}: llvm-mc refuses `{statement}`: {error[2]}")
    shown = SHOWN.findall(result.stdout)
    if result.returncode or len(shown) != len(statements):
        count = f"{len(shown)} of {len(statements)}"
        raise Untranslatable(f"llvm-mc showed {count} instructions\n{result.stderr}")
    return {text: instruction_of(*parts) for text, parts in zip(statements, shown, strict=True)}
