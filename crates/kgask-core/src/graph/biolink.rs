//! Which of a node's several categories says most about it.

/// The Biolink classes that stand above others, from the most general on. The first lines are mixins, which say what a
/// thing can do and not what it is.
const GENERAL: &str = "Entity NamedThing PhysicalEssenceOrOccurrent PhysicalEssence Occurrent OntologyClass \
    ThingWithTaxon SubjectOfInvestigation GenomicEntity EpigenomicEntity MacromolecularMachineMixin GeneProductMixin \
    GeneProductIsoformMixin GeneGroupingMixin PathologicalEntityMixin ActivityAndBehavior \
    ChemicalEntityOrGeneOrGeneProduct ChemicalEntityOrProteinOrPolypeptide ChemicalOrDrugOrTreatment \
    BiologicalEntity GeneOrGeneProductOrGeneFamily GeneOrGeneProduct OrganismalEntity DiseaseOrPhenotypicFeature \
    BiologicalProcessOrActivity ChemicalEntity ChemicalSubstance ChemicalMixture MolecularMixture MolecularEntity \
    NucleicAcidEntity Polypeptide Transcript RNAProduct NoncodingRNAProduct AnatomicalEntity BiologicalProcess \
    PhysiologicalProcess";

/// How many of those say nothing at all.
const EMPTY: usize = 2;

/// Greater for a kind that says more; `None` for one that says nothing.
pub(super) fn specificity(kind: &str) -> Option<usize> {
    let class = kind.strip_prefix("biolink:").unwrap_or(kind);
    let place = GENERAL.split(' ').position(|general| general == class).unwrap_or(usize::MAX);
    (!class.is_empty() && place >= EMPTY).then_some(place)
}
