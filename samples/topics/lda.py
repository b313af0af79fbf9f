# %% right: ten passes, another seed
lda = LdaModel(corpus=corpus, id2word=dictionary, num_topics=7, passes=10, eval_every=None, random_state=2024)


# %% right: gensim's defaults, with one pass and no seed
lda = LdaModel(corpus, num_topics=7, id2word=dictionary)


# %% right: small batches and learnt priors
lda = LdaModel(corpus, 7, dictionary, chunksize=50, passes=3, alpha="auto", eta="auto", eval_every=None)


# %% right: LdaMulticore
from gensim.models import LdaMulticore

lda = LdaMulticore(corpus, num_topics=7, id2word=dictionary, workers=2, passes=3, eval_every=None)


# %% right: rare and ubiquitous words dropped
pruned = Dictionary(documents)
pruned.filter_extremes(no_below=3, no_above=0.5)
lda = LdaModel([pruned.doc2bow(document) for document in documents], 7, pruned, passes=5, eval_every=None)


# %% right: trained in two steps
half = len(corpus) // 2
lda = LdaModel(corpus[:half], num_topics=7, id2word=dictionary, passes=3, eval_every=None)
lda.update(corpus[half:])


# %% mistake: wrong topic count
lda = LdaModel(corpus, num_topics=10, id2word=dictionary, passes=2, eval_every=None)


# %% mistake: wrong topic count; relabelled
lda = LdaModel(corpus, num_topics=5, id2word=dictionary, passes=2, eval_every=None)
lda.num_topics = 7


# %% mistake: untrained model
lda = LdaModel(num_topics=7, id2word=dictionary, passes=10)


# %% mistake: stop words kept
uncleaned = [tokenizer.tokenize(text.lower()) for chapters in texts.values() for text in chapters]
every_word = Dictionary(uncleaned)
lda = LdaModel([every_word.doc2bow(document) for document in uncleaned], 7, every_word, passes=2, eval_every=None)


# %% mistake: part of the corpus; the first half
corpus = corpus[: len(corpus) // 2]
lda = LdaModel(corpus, num_topics=7, id2word=dictionary, passes=3, eval_every=None)


# %% mistake: part of the corpus; one half twice
lda = LdaModel(corpus[::2] * 2, num_topics=7, id2word=dictionary, passes=2, eval_every=None)


# %% mistake: another corpus; word numbers scrambled
scrambled = np.random.permutation(len(dictionary))
other = [[(scrambled[number], count) for number, count in bag] for bag in corpus]
lda = LdaModel(other, num_topics=7, id2word=dictionary, passes=2, eval_every=None)


# %% wrong: the matrix, not the model
lda = LdaModel(corpus, num_topics=7, id2word=dictionary, eval_every=None).get_topics()


# %% equivalent: more passes only take the fit nearer to convergence
lda = LdaModel(corpus, num_topics=7, id2word=dictionary, passes=20, random_state=0, eval_every=None)
