# SHIM
from clustergauge.data.documents.reading import is_documents_path as is_documents_path
