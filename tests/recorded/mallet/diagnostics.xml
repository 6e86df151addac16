<?xml version="1.0" encoding="UTF-8"?>
<model>
<topic id='0' tokens='803.0000' document_entropy='3.9905' word-length='4.5000' coherence='-43.3256' uniform_dist='0.9763' corpus_dist='0.5279' eff_num_words='27.7373' token-doc-diff='0.0019' rank_1_docs='0.6029' allocation_ratio='0.6029' allocation_count='0.6765' exclusivity='0.6065'>
</topic>
<topic id='1' tokens='468.0000' document_entropy='3.4071' word-length='4.4000' coherence='-42.8254' uniform_dist='1.0554' corpus_dist='0.7649' eff_num_words='23.1380' token-doc-diff='0.0039' rank_1_docs='0.5250' allocation_ratio='0.5000' allocation_count='0.5750' exclusivity='0.6770'>
</topic>
<topic id='2' tokens='476.0000' document_entropy='3.5504' word-length='5.2000' coherence='-40.3329' uniform_dist='1.0696' corpus_dist='0.8182' eff_num_words='23.6707' token-doc-diff='0.0039' rank_1_docs='0.5000' allocation_ratio='0.4783' allocation_count='0.6522' exclusivity='0.6837'>
</topic>
<topic id='3' tokens='786.0000' document_entropy='3.9328' word-length='4.7000' coherence='-34.5738' uniform_dist='1.0088' corpus_dist='0.5323' eff_num_words='26.9592' token-doc-diff='0.0020' rank_1_docs='0.5303' allocation_ratio='0.5303' allocation_count='0.6818' exclusivity='0.6367'>
</topic>
</model>

