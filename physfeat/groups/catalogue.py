"""The named numbers, most familiar first. They rewrite an answer, and never rank answers."""

from dataclasses import dataclass
from enum import Enum
from fractions import Fraction


class Use(Enum):
    """Where a form may stand. A form that scales the target has it as its first factor."""

    GROUP = 0
    TARGET = 1
    EITHER = 2


@dataclass(frozen=True)
class Form:
    """One way to write a number, as powers of the kinds in `kinds.KINDS`."""

    name: str | None
    factors: tuple[tuple[str, Fraction], ...]
    use: Use


def _forms(name: str | None, use: Use, *formulas: str) -> list[Form]:
    def factor(word: str) -> tuple[str, Fraction]:
        kind, _, power = word.partition("^")
        return kind, Fraction(power or 1)

    return [Form(name, tuple(map(factor, formula.split())), use) for formula in formulas]


GROUP, TARGET, EITHER = Use
_PER_VISCOUS_LENGTH = (
    "u_tau nu_w^-1",
    "rho_w u_tau mu_w^-1",
    "dudy^1/2 nu_w^-1/2",
    "rho_w^1/2 dudy^1/2 mu_w^-1/2",
    "rho_w^1/2 tau_w^1/2 mu_w^-1",
    "tau_w^1/2 rho_w^-1/2 nu_w^-1",
)
_PER_SEMI_LOCAL_LENGTH = (
    "rho_local^1/2 tau_w^1/2 mu_local^-1",
    "tau_w^1/2 rho_local^-1/2 nu_local^-1",
)
_PER_FRICTION_VELOCITY = (
    "u_tau^-1",
    "nu_w^-1/2 dudy^-1/2",
    "mu_w^-1/2 dudy^-1/2 rho_w^1/2",
    "tau_w^-1/2 rho_w^1/2",
)
_BUOYANCY = "g beta dT L^3"

# A name of None marks a form that is familiar, but only proportional to its number: the drag
# coefficient has a half and an area in it. `{}` stands for the first factor's column.
CATALOGUE = (
    *_forms("y+", GROUP, *(f"y {rest}" for rest in _PER_VISCOUS_LENGTH)),
    *_forms("y*", GROUP, *(f"y {rest}" for rest in _PER_SEMI_LOCAL_LENGTH)),
    *_forms("Re_tau", GROUP, *(f"delta {rest}" for rest in _PER_VISCOUS_LENGTH)),
    *_forms("u+", TARGET, *(f"u {rest}" for rest in _PER_FRICTION_VELOCITY)),
    *_forms("{}+", EITHER, *(f"U {rest}" for rest in _PER_FRICTION_VELOCITY)),
    *_forms("J", GROUP, "U n^-1 D^-1"),
    *_forms("Re", GROUP, "rho U L mu^-1", "U L nu^-1"),
    *_forms("{}+", GROUP, *(f"L {rest}" for rest in _PER_VISCOUS_LENGTH)),
    *_forms("Re_omega", GROUP, "rho omega L^2 mu^-1", "omega L^2 nu^-1"),
    *_forms("Re_n", GROUP, "rho n D^2 mu^-1", "n D^2 nu^-1"),
    *_forms("Nu", TARGET, "h L k^-1", "q L k^-1 dT^-1"),
    *_forms("Sh", TARGET, "k_m L D_m^-1"),
    *_forms("C_T", TARGET, "thrust rho^-1 n^-2 D^-4"),
    *_forms("C_Q", TARGET, "torque rho^-1 n^-2 D^-5"),
    *_forms("C_P", TARGET, "power rho^-1 n^-3 D^-5"),
    *_forms(None, TARGET, "thrust rho^-1 omega^-2 L^-4"),  # a rotor's thrust,
    *_forms(None, TARGET, "torque rho^-1 omega^-2 L^-5"),  # torque
    *_forms(None, TARGET, "power rho^-1 omega^-3 L^-5"),  # and power
    *_forms(None, TARGET, "drag rho^-1 U^-2 L^-2"),  # C_D, C_L
    *_forms(None, TARGET, "dpdx rho^-1 U^-2 L"),  # the friction factor
    *_forms(None, TARGET, "tau_w rho^-1 U^-2"),  # C_f
    *_forms(None, TARGET, "dudy tau_w^-1 mu"),  # the viscous share of the stress
    *_forms(None, TARGET, "U dpdx^-1 L^-2 mu"),  # one over the Poiseuille number
    *_forms("Eu", EITHER, "dp rho^-1 U^-2"),
    *_forms("St", EITHER, "f L U^-1"),
    *_forms("Ra", GROUP, f"{_BUOYANCY} nu^-1 alpha^-1", f"rho {_BUOYANCY} mu^-1 alpha^-1"),
    *_forms("Ra", GROUP, f"rho^2 cp {_BUOYANCY} mu^-1 k^-1", f"rho cp {_BUOYANCY} nu^-1 k^-1"),
    *_forms("Pr", GROUP, "nu alpha^-1", "mu cp k^-1", "rho nu cp k^-1", "mu rho^-1 alpha^-1"),
    *_forms("Sc", GROUP, "nu D_m^-1", "mu rho^-1 D_m^-1"),
    *_forms("We", GROUP, "rho U^2 L sigma^-1"),
    *_forms("Ma", GROUP, "U c^-1"),
    *_forms("Fr", GROUP, "U g^-1/2 L^-1/2"),
    *_forms("Hg", GROUP, "rho dpdx L^3 mu^-2", "dpdx L^3 rho^-1 nu^-2"),
    *_forms("Ha", GROUP, "B L sigma_e^1/2 mu^-1/2", "B L sigma_e^1/2 rho^-1/2 nu^-1/2"),
    *_forms("Ha", GROUP, "B L mu^-1/2 eta_e^-1/2", "B L rho^-1/2 nu^-1/2 eta_e^-1/2"),
    *_forms("Gr", GROUP, f"{_BUOYANCY} nu^-2", f"rho^2 {_BUOYANCY} mu^-2"),
    *_forms("Pe", GROUP, "U L alpha^-1", "rho cp U L k^-1", "U L D_m^-1"),
    *_forms("Oh", GROUP, "mu rho^-1/2 sigma^-1/2 L^-1/2", "nu rho^1/2 sigma^-1/2 L^-1/2"),
    *_forms("Bo", GROUP, "drho g L^2 sigma^-1", "rho g L^2 sigma^-1"),
    *_forms("Ca", GROUP, "mu U sigma^-1", "rho nu U sigma^-1"),
    *_forms("Ar", GROUP, "rho drho g L^3 mu^-2", "drho g L^3 rho^-1 nu^-2"),
    *_forms("Ga", GROUP, "g L^3 nu^-2", "rho^2 g L^3 mu^-2"),
    *_forms("Ri", GROUP, "g beta dT L U^-2", "g drho L rho^-1 U^-2"),
    *_forms("Bi", GROUP, "h L k_s^-1"),
    *_forms(None, GROUP, "h L k^-1"),  # Bi or Nu: it is not known whose conductivity this is
    *_forms(None, GROUP, *(f"x {d}^-1/2 t^-1/2" for d in ("nu", "alpha", "D_m"))),  # diffusion
    *_forms("Fo", GROUP, "alpha t L^-2", "k t rho^-1 cp^-1 L^-2", "k_s t rho^-1 cp^-1 L^-2"),
    *_forms("Fo", GROUP, "D_m t L^-2"),
    *_forms("Kn", GROUP, "mfp L^-1"),
    *_forms("Ro", GROUP, "U f_c^-1 L^-1"),
    *_forms("Ek", GROUP, "nu f_c^-1 L^-2"),
    *_forms("Le", GROUP, "alpha D_m^-1"),
    *_forms("Ec", GROUP, "U^2 cp^-1 dT^-1"),
    *_forms("Br", GROUP, "mu U^2 k^-1 dT^-1"),
    *_forms("Wi", GROUP, "t_relax shear", "t_relax U L^-1"),
    *_forms(None, TARGET, "h rho^-1 U^-1 cp^-1"),  # Stanton, whose symbol is Strouhal's too
)
