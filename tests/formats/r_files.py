"""Crosses saved as R/qtl objects, without R."""

import numpy as np
from rdata.conversion import convert_python_to_r_data, convert_python_to_r_object
from rdata.conversion.to_r import build_r_list, build_r_object
from rdata.parser import RObject, RObjectType
from rdata.unparser import unparse_file

from gamete.formats.cross_four_way import CALL_NAMES
from gamete.genetics.designs import AA, AB, BB

R_CLASSES = {"ril-self": "riself", "ril-sib": "risib", "four-way": "4way"}


def r(value, **attributes):
    """A dict is a named list, and a list of strings a character vector."""
    if isinstance(value, dict):
        attributes["names"], value = list(value), tuple(value.values())
    if isinstance(value, tuple):
        value = build_r_object(RObjectType.VEC, value=[r(item) for item in value])
    elif not isinstance(value, RObject):
        value = convert_python_to_r_object(np.array(value) if isinstance(value, list) else value)
    if attributes:
        value.attributes = _pairlist({key.strip("_"): item for key, item in attributes.items()})
        value.info.attributes = True
    return value


def _pairlist(entries):
    def symbol(name):
        return build_r_object(RObjectType.SYM, value=r([name]).value[0])

    return build_r_list([(symbol(name), r(value)) for name, value in entries.items()])


def factor(values, levels):
    return r(np.int32([levels.index(v) + 1 for v in values]), levels=levels, class_=["factor"])


def r_numbers(cross, chromosome):
    """[marker, individual]. On X, 1 and 2 are an individual's two possible genotypes."""
    if cross.design.name == "four-way":
        order = list(CALL_NAMES)
    elif chromosome.is_x or cross.design.name != "f2":
        first, second = cross.inheritance(is_x=chromosome.is_x).genotypes
        if cross.design.name == "ril-sib":
            first, second = AA, BB
        return np.select([chromosome.calls == first, chromosome.calls == second], [1, 2])
    else:
        order = [AA, AB, BB, AA | AB, AB | BB]
    return np.select([chromosome.calls == call for call in order], range(1, len(order) + 1))


def r_cross(cross, crosstype=None, columns=None, numbers=r_numbers, **attributes):
    geno = {}
    for c in cross.chromosomes:
        markers, size = list(c.markers), len(c.markers)
        codes = np.ma.masked_equal(np.int32(numbers(cross, c).ravel()), 0)
        data = r(codes, dim=np.int32([len(cross), size]), dimnames=(None, markers))
        if cross.design.name == "four-way":
            both = np.c_[c.positions, c.positions if c.male_positions is None else c.male_positions]
            positions = r(both.ravel(), dim=np.int32([2, size]), dimnames=(None, markers))
        else:
            positions = r(c.positions, names=markers)
        geno[c.name] = r({"data": data, "map": positions}, class_=["X" if c.is_x else "A"])
    pheno = {name: column.to_numpy(float) for name, column in cross.phenotypes.items()}
    pheno["id"] = list(cross.phenotypes.index)
    if cross.male is not None:
        pheno["sex"] = factor(np.where(cross.male, "Males", "Females"), ["Males", "Females"])
    if cross.reverse is not None:
        pheno["pgm"] = np.int32(cross.reverse)
    pheno = {name: item for name, item in (pheno | (columns or {})).items() if item is not None}
    crosstype = crosstype or R_CLASSES.get(cross.design.name, cross.design.name)
    parts = {"geno": geno, "pheno": r(pheno, class_=["data.frame"])}
    return r(parts, class_=[crosstype, "cross"], **attributes)


def save_r(path, value, **options):
    """A dict is saved as a workspace, and anything else as one object."""
    data, is_workspace = convert_python_to_r_data(None), isinstance(value, dict)
    data.object = _pairlist(value) if is_workspace else value
    unparse_file(path, data, file_type="rda" if is_workspace else "rds", **options)
    return path
