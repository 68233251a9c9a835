// Links to the databases that the usual forms of id come from, and to the papers that properties cite.

/** A pattern for an id, the database's name, and its address with the pattern's groups. */
const SOURCES: [RegExp, string, string][] = [
  [/^(?:.*[:/_])?(DB\d{5})$/, "DrugBank", "https://go.drugbank.com/drugs/$1"],
  [/^(?:.*[:/_])?(CHEMBL\d+)$/, "ChEMBL", "https://www.ebi.ac.uk/chembl/explore/compound/$1"],
  [/^(?:.*[:/])?(DOID|MONDO|HP|GO|UBERON|CHEBI|CL|NCIT|PR)[:_](C?\d+)$/, "$1", "https://purl.obolibrary.org/obo/$1_$2"],
  [/^(?:Gene::|NCBIGene:|NCBI:|entrez:)(\d+)$/i, "NCBI Gene", "https://www.ncbi.nlm.nih.gov/gene/$1"],
  [/^(?:.*[:/])?HGNC:(\d+)$/, "HGNC", "https://www.genenames.org/data/gene-symbol-report/#!/hgnc_id/HGNC:$1"],
  [/^(?:.*[:/])?(ENS[GTP]\d{11})$/, "Ensembl", "https://www.ensembl.org/id/$1"],
  [/^(?:UniProt(?:KB)?:)?([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})$/, "UniProt", "https://www.uniprot.org/uniprotkb/$1"],
  [/^(?:.*[:/])?(C\d{7})$/, "MedGen", "https://www.ncbi.nlm.nih.gov/medgen/?term=$1"],
  [/^(?:.*[:/])?(D\d{6}|D\d{9})$/, "MeSH", "https://meshb.nlm.nih.gov/record/ui?ui=$1"],
  [/^(?:.*[:/])?(R-[A-Z]{3}-\d+)$/, "Reactome", "https://reactome.org/content/detail/$1"],
  [/^(?:.*[:/])?(WP\d+)(?:_r\d+)?$/, "WikiPathways", "https://www.wikipathways.org/pathways/$1.html"],
  [/^(?:.*[:/])?O?MIM:(\d{6})$/, "OMIM", "https://omim.org/entry/$1"],
  [/^(?:PUBCHEM\.COMPOUND|CID):(\d+)$/i, "PubChem", "https://pubchem.ncbi.nlm.nih.gov/compound/$1"],
  [/^(https?:\/\/([\w.-]+)\/\S*)$/, "$2", "$1"],
];

const OUTSIDE = { target: "_blank", rel: "noopener noreferrer" };

export function SourceLink({ id, tabIndex }: { id: string; tabIndex?: number }) {
  const source = SOURCES.find(([pattern]) => pattern.test(id));
  if (!source) return null;
  const [pattern, name, address] = source;
  return <a class="source" href={id.replace(pattern, address)} {...OUTSIDE} title={id} tabIndex={tabIndex}>{id.replace(pattern, name)} ↗</a>;
}

function citedAddress(property: string, word: string): string | undefined {
  const [, prefix, article] = /^(pmid:|pubmed:)?(\d{1,9})$/i.exec(word) ?? [];
  // A bare number may be a count, as under "pubmed_count".
  if (article && (prefix || /^(pmid|pubmed([ _]?id)?)s?$/i.test(property))) return `https://pubmed.ncbi.nlm.nih.gov/${article}/`;
  const doi = /^(?:doi:)?(10\.\d{4,9}\/\S+)$/i.exec(word)?.[1];
  if (doi) return `https://doi.org/${encodeURI(doi)}`;
  return /^https?:\/\/[\w.-]+\//.test(word) ? word : undefined;
}

/** The text of a property, with a link for each PubMed id, DOI or web address in it. */
export function Citations({ property, text }: { property: string; text: string }) {
  const linked = (word: string) => {
    const address = citedAddress(property, word);
    return address ? <a href={address} {...OUTSIDE}>{word}</a> : word;
  };
  return <>{text.split(/([\s,;|]+)/).map(linked)}</>;
}
