# Samples that edit this repository. To add some from its history:
#   ifevalcode mine
# The defaults were guessed from its manifests, and hold for the samples below them.
{}
# A sample that is written by hand looks like this. Paths start from this file.
# - id: my-task
#   prompt: What is wrong, or what to add.
#   show: [src/the/file/to/edit]     # from the repository's root: what a chat model is shown
#   hidden: .hidden/my-task          # a folder of tests, laid over the repository after the answer
#   reference: .hidden/my-task.patch # a solution
