"""Any text as an identifier or a comment that is safe in Python, C, C++, Fortran and LaTeX."""

import keyword
import re
import textwrap
import unicodedata
from collections.abc import Collection
from itertools import chain, count

from physfeat.groups.labels import GREEK

# Fortran allows 63 characters, and templates add suffixes.
LONGEST_NAME = 48
# Leaves room for a comment mark within 100 columns.
COMMENT_WIDTH = 96
# Templates start their own names with this, and no identifier does.
PRIVATE = "pf_"

_PYTHON = """
abs all any ascii bin bool bytes callable chr compile dict dir divmod enumerate eval exec filter
format getattr hash help hex id input isinstance iter len list map next object oct open ord print
property range repr reversed set slice sorted str sum super tuple type vars zip
self np numpy sp sympy torch math physfeat"""
_C = """
auto case char const default do double enum extern float goto inline int long register restrict
short signed sizeof static struct switch typedef typeof union unsigned void volatile asm main
alignas alignof and_eq bitand bitor catch char8_t char16_t char32_t co_await co_return co_yield
compl concept const_cast consteval constexpr constinit decltype delete dynamic_cast explicit
export friend mutable namespace new noexcept not_eq nullptr operator or_eq private protected
public reinterpret_cast requires static_assert static_cast std template this thread_local throw
typeid typename using virtual wchar_t xor xor_eq"""
_C_LIBRARY = """
i complex imaginary linux unix errno stdin stdout stderr null eof bufsiz file size_t float_t
double_t nan infinity huge_val huge_valf huge_vall math_errhandling math_errno math_errexcept
m_e m_pi m_pi_2 m_pi_4 m_1_pi m_2_pi m_2_sqrtpi m_sqrt2 m_sqrt1_2 m_ln2 m_ln10 m_log2e m_log10e
fp_nan fp_infinite fp_zero fp_normal fp_subnormal maxfloat p_tmpdir l_tmpnam tmp_max
cbrt ceil copysign exp2 expm1 fabs fdim fma fmax fmin fmod frexp ldexp lgamma log1p log2 logb
modf pow remainder rint round tgamma trunc j0 j1 jn y0 y1 yn finite fpclassify isfinite isinf
isnan isnormal signbit printf puts remove rename free malloc rand abort div"""
_FORTRAN = """
allocatable allocate associate block call character close common contains cycle data deallocate
dimension elemental end entry exit external function implicit integer intent interface intrinsic
logical module only optional parameter pointer procedure program pure read recursive result
save select stop subroutine target then use value where write real64 iso_fortran_env
acos acosh aimag aint anint asin asinh atan atan2 atanh ceiling cmplx conjg cos cosh count dble
digits dim dot_product epsilon erf erfc exp exponent floor fraction gamma huge hypot index kind
log log10 log_gamma matmul max maxloc maxval merge min minloc minval mod modulo nearest nint
norm2 pack parity precision present product radix rank real repeat reshape scale scan shape sign
sin sinh size spacing spread sqrt tan tanh tiny transfer transpose trim unpack verify"""
_OPENFOAM = "foam scalar label vector tensor word forall info nl endl small vsmall great vgreat"
RESERVED = frozenset(
    " ".join([*keyword.kwlist, _PYTHON, _C, _C_LIBRARY, _FORTRAN, _OPENFOAM]).lower().split()
)

_SPELLED = {**GREEK, **{letter.upper(): name.title() for letter, name in GREEK.items()}}
_SPELLED |= {"∞": "inf", "∂": "d", "'": "_prime_"}


def identifier(text: str, taken: Collection[str] = ()) -> str:
    """A name like `text` that no language reserves, and that differs from `taken` beyond case.

    `y+` gives `y_plus`, `du/dy` gives `du_dy`, and `lambda` gives `lambda_`.
    """
    text = unicodedata.normalize("NFKD", text)
    text = re.sub(r"\*$", "_star", re.sub(r"\+$", "_plus", text))
    text = "".join(_SPELLED.get(c, c) for c in text if not unicodedata.combining(c))
    stem = "_".join(re.findall("[A-Za-z0-9]+", text))
    if not stem[:1].isalpha() or f"{stem}_".lower().startswith(PRIVATE):
        stem = f"q_{stem}"
    stem = stem[:LONGEST_NAME].rstrip("_")
    used = {name.lower() for name in taken}
    first = f"{stem}_" if stem.lower() in RESERVED else stem
    candidates = chain([first], (f"{stem}_{n}" for n in count(2)))
    return next(c for c in candidates if c.lower() not in used and c.lower() not in RESERVED)


def comment(text: str) -> list[str]:
    """Short lines that can neither end a comment nor continue it, in any of the languages."""
    safe = "".join(
        c if c.isalnum() or (" " <= c <= "~" and c != "\\") else f"<U+{ord(c):04X}>" for c in text
    )
    safe = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", safe)
    wrapped = textwrap.wrap(safe, COMMENT_WIDTH, subsequent_indent=" " * 6, break_on_hyphens=False)
    return wrapped or [""]
